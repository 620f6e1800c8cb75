package machine

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestParseCPUList(t *testing.T) {
	for text, want := range map[string][]int{"0-3,8": {0, 1, 2, 3, 8}, " 5, 1 - 2\n": {5, 1, 2}, "2,0-2": {2, 0, 1}, "4095": {4095}} {
		got, err := ParseCPUList(text)
		if err != nil {
			t.Error(err)
		}
		equal(t, text, got, want)
	}
	for text, cause := range map[string]string{
		"": "empty", "1,,2": `"" is not`, "-1": `"-1" is not`, "a": `"a" is not`, "1-2-3": "is not", "3-1": "backwards",
		"0-99999999999": "from 0 to 16383", "0-16383,0-16383": "more than 16384",
	} {
		if _, err := ParseCPUList(text); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: error %v, want one with %q", text, err, cause)
		}
	}
}

func FuzzCPUList(f *testing.F) {
	f.Add("0-3,8")
	f.Add("7,6, 1-1")
	f.Fuzz(func(t *testing.T, text string) {
		ids, err := ParseCPUList(text)
		if err != nil {
			return
		}
		again, err := ParseCPUList(FormatCPUList(ids))
		if err != nil || !slices.Equal(again, ids) || len(setOf(ids)) != len(ids) {
			t.Errorf("%v became %v, %v", ids, again, err)
		}
	})
}

// FuzzDescribe replaces two files of a machine that has one of each format.
func FuzzDescribe(f *testing.F) {
	whole := tree{}.cores("0-1", 2, intelInfo+"\ncpu MHz : 800").each("0-1", ranking, "40").each("0-1", "cpu_capacity", "1024").
		each("0-1", "cpufreq/scaling_cur_freq", "800000").each("0", "regs/identification/midr_el1", "0x0").with(
		cpuDir+"/online", "0-1", cpuDir+"/cpufreq/policy0/related_cpus", "0 1", cpuDir+"/cpufreq/policy0/cpuinfo_max_freq", "3000000",
		"sys/devices/cpu_atom/cpus", "1", "proc/self/status", "Seccomp:\t0\nCpus_allowed_list:\t0-1", "proc/self/stat", "1 (a) R 0",
		cgroupFile, "1:cpu:/a\n0::/a", mountsFile, v2Mount, "sys/fs/cgroup/a/cpu.max", "150000 100000",
		"sys/fs/cgroup/a/cpu.stat", "throttled_usec 1", "proc/stat", "cpu0 1 2 3 4 5 6 7 8 9 10", "proc/meminfo", "MemTotal: 1 kB",
		"proc/cmdline", "mitigations=off", "proc/version", "Linux version 6", "proc/sysinfo", "Type: 1", boardFile, "Board Rev 1",
		"proc/sys/kernel/core_pattern", "core", "sys/kernel/mm/transparent_hugepage/enabled", "[always] never")
	names := slices.Sorted(maps.Keys(whole))
	cpuinfo := uint8(slices.Index(names, "proc/cpuinfo"))
	others := []string{tree{}.arm("0", 0x61, 0x22).arm("1", 0x41, 0xd03)["proc/cpuinfo"], "processor 0: machine = 1", "isa : rv64", "processor : 0\ncpu MHz : NaN"}
	for i, name := range names {
		f.Add(cpuinfo, others[i%len(others)], uint8(i), whole[name])
	}
	f.Fuzz(func(t *testing.T, i uint8, first string, j uint8, second string) {
		m := maps.Clone(whole).with(names[int(i)%len(names)], first, names[int(j)%len(names)], second).describe()
		h := m.Hardware
		if _, err := json.Marshal([]any{m, m.Advice(), m.ReadLoad(), m.CurrentMHz(m.Placement), underUserEmulator(m.files, "arm64")}); err != nil {
			t.Error(err)
		}
		if h.CPUModel == "" || h.Cores != nil && *h.Cores > h.Threads || h.MemoryBytes != nil && *h.MemoryBytes <= 0 {
			t.Errorf("impossible hardware: %+v", h)
		}
		cpus := len(m.Placement)
		if cpus < 1 || cpus > h.Threads || len(setOf(m.Placement)) != cpus || m.DefaultFuzzers() > cpus {
			t.Errorf("%d fuzzers on %v of %d threads", m.DefaultFuzzers(), m.Placement, h.Threads)
		}
	})
}
