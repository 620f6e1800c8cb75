package machine

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// tree is a made-up root folder: the text of each file by its path.
type tree map[string]string

func (tr tree) fs() fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range tr {
		root[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return root
}

func (tr tree) describe() *Machine { return describe(tr.fs(), nil) }

func mustList(list string) []int {
	ids, err := ParseCPUList(list)
	if err != nil {
		panic(err)
	}
	return ids
}

// with adds files, given as a path and a text in turn.
func (tr tree) with(pairs ...string) tree {
	for i := 0; i < len(pairs); i += 2 {
		tr[pairs[i]] = pairs[i+1]
	}
	return tr
}

// each gives the listed CPUs one file.
func (tr tree) each(list, name, text string) tree {
	for _, id := range mustList(list) {
		tr[cpuFile(id, name)] = text
	}
	return tr
}

// cores adds the listed CPUs as one package, with adjacent CPUs as the threads of a core.
func (tr tree) cores(list string, threads int, cpuinfo string) tree {
	ids := mustList(list)
	for i, id := range ids {
		first := i / threads * threads
		tr[cpuFile(id, "topology/thread_siblings_list")] = FormatCPUList(ids[first : first+threads])
		tr["proc/cpuinfo"] += fmt.Sprintf("processor\t: %d\n%s\n\n", id, cpuinfo)
	}
	return tr.each(list, "topology/core_siblings_list", list)
}

func (tr tree) arm(list string, implementer, part int) tree {
	return tr.cores(list, 1, fmt.Sprintf("BogoMIPS\t: 50.00\nCPU implementer\t: 0x%02x\nCPU part\t: 0x%03x", implementer, part))
}

func (tr tree) dmi(vendor, product string) tree {
	return tr.with("sys/class/dmi/id/sys_vendor", vendor, "sys/class/dmi/id/product_name", product)
}

const (
	intelInfo = "vendor_id\t: GenuineIntel\nmodel name\t: Intel Test\nflags\t: fpu aperfmperf"
	amdInfo   = "vendor_id\t: AuthenticAMD\nmodel name\t: AMD Test\nflags\t: fpu"
	guestInfo = intelInfo + " hypervisor\ncpu MHz\t: 2500.000"
	maxFreq   = "cpufreq/cpuinfo_max_freq"
	ranking   = "acpi_cppc/highest_perf"
	boardFile = "sys/firmware/devicetree/base/model"
)

// hybrid has two cores with SMT, CPUs 0-3, and four without.
func hybrid() tree {
	return tree{}.cores("0-3", 2, intelInfo).cores("4-7", 1, intelInfo).each("0-7", "topology/core_siblings_list", "0-7")
}

func show[T any](value *T) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprint(*value)
}

// shape gives the clock, threads/cores/sockets, kinds and placement.
func shape(m *Machine) string {
	h := m.Hardware
	var kinds []string
	for _, k := range h.CoreKinds {
		kinds = append(kinds, fmt.Sprintf("%d %s", k.Cores, k.Name))
	}
	return fmt.Sprintf("%s MHz; %d/%s/%s; %s; %s", show(h.MaxMHz), h.Threads, show(h.Cores), show(h.Sockets),
		strings.Join(kinds, ", "), FormatCPUList(m.Placement))
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
