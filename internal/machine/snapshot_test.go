package machine

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"execbench/internal/testenv"
)

// TestRealSnapshots checks util-linux's copies of real machines against what lscpu says of them.
func TestRealSnapshots(t *testing.T) {
	data, err := os.ReadFile(testenv.Shared(t, "machines/expected.json"))
	if err != nil {
		t.Fatal(err)
	}
	var machines []struct {
		File                    string
		Model                   []string
		Threads, Cores, Sockets int
		Nodes                   int      `json:"numa_nodes"`
		MaxMHz                  *float64 `json:"max_mhz"`
	}
	if err := json.Unmarshal(data, &machines); err != nil || len(machines) == 0 {
		t.Fatalf("%d machines, %v", len(machines), err)
	}
	firstPlaced := map[string]string{
		"arm-A510-A710-A715-X3": "7,3-6,0-2", "ppc64-POWER7-64cpu": "0,4,8,12,16,20,24,28,32,36,40,44,48,52,56,60,1,5",
		"s390-lpar": "1-5,8-19", "x86_64-epyc_7451": "0-95", "x86_64-64cpu-linux6.2": "0-7",
	}
	hypervisors := map[string]string{
		"vbox-win": "VirtualBox", "s390-lpar": "PR/SM", "s390-nested-virt": "KVM", "ppc-qemu": "QEMU", "ppc64-POWER7-64cpu": "PowerVM",
	}
	for _, want := range machines {
		name := strings.TrimSuffix(want.File, ".tar.gz")
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			unpack := exec.Command(testenv.Program(t, "tar"), "-xzf", testenv.Shared(t, "machines/"+want.File), "-C", dir, "--exclude=cache")
			if out, err := unpack.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			m, err := Snapshot(filepath.Join(dir, name))
			if err != nil {
				t.Fatal(err)
			}
			h := m.Hardware
			named := slices.ContainsFunc(want.Model, func(part string) bool { return strings.Contains(h.CPUModel, part) })
			if !named && len(want.Model) > 0 || h.CPUModel == unknownModel {
				t.Errorf("model %q, want one with any of %q", h.CPUModel, want.Model)
			}
			equal(t, "threads, placed, cores, usable cores, sockets, nodes",
				[]*int{&h.Threads, new(len(setOf(m.Placement))), h.Cores, new(m.UsableCores()), h.Sockets, h.NUMANodes},
				[]*int{&want.Threads, &want.Threads, &want.Cores, &want.Cores, &want.Sockets, known(want.Nodes)})
			equal(t, "hypervisor", h.Hypervisor, known(hypervisors[name]))
			if want.MaxMHz != nil {
				equal(t, "clock", h.MaxMHz, want.MaxMHz)
			}
			if list, ok := firstPlaced[name]; ok {
				equal(t, "placement", FormatCPUList(m.Placement[:len(mustList(list))]), list)
			}
		})
	}
}
