package machine

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestHardware(t *testing.T) {
	tests := []struct {
		name         string
		tree         tree
		model, shape string
	}{
		{"Raspberry Pi 5",
			tree{}.arm("0-3", 0x41, 0xd0b).each("0-3", maxFreq, "2400000").with(boardFile, "Raspberry Pi 5 Model B Rev 1.0\x00"),
			"Raspberry Pi 5 Model B (Cortex-A76)", "2400 MHz; 4/4/1; 4 Cortex-A76; 0-3"},
		{"32-bit Raspberry Pi without sys",
			tree{"proc/cpuinfo": "processor : 0\nmodel name : ARMv7 Processor rev 3 (v7l)\nCPU implementer : 0x41\nCPU part : 0xd08\n\n" +
				"Hardware : BCM2711\nSerial : 10000000abcdef01\nModel : Raspberry Pi 4 Model B Rev 1.4"},
			"Raspberry Pi 4 Model B (Cortex-A72)", "- MHz; 1/-/-; ; 0"},
		{"Graviton3", tree{}.arm("0-3", 0x41, 0xd40).dmi(vendorEC2, "c7g.xlarge"),
			"AWS Graviton3 (Neoverse-V1)", "- MHz; 4/4/1; 4 Neoverse-V1; 0-3"},
		{"two Ampere Altras with CPPC only",
			tree{}.arm("0-1", 0x41, 0xd0c).arm("2-3", 0x41, 0xd0c).each("0-3", ranking, "330").
				each("0-3", "acpi_cppc/nominal_perf", "300").each("0-3", "acpi_cppc/nominal_freq", "3000").
				with("sys/devices/soc0/soc_id", "jep106:0a16:0001", "sys/devices/system/node/node0/cpulist", "0-1", "sys/devices/system/node/node1/cpulist", "2-3"),
			"Ampere Altra (Neoverse-N1)", "3300 MHz; 4/4/2; 4 Neoverse-N1; 0-3"},
		{"AmpereOne", tree{}.arm("0-1", 0xc0, 0xac3), "Ampere AmpereOne", "- MHz; 2/2/1; 2 AmpereOne; 0-1"},
		{"Apple with nothing but part numbers",
			tree{}.arm("0-1", 0x61, 0x38).arm("2-5", 0x61, 0x39).with(boardFile, "Apple Mac Studio (M2 Ultra, 2023)"),
			"Apple M2 Ultra (Avalanche + Blizzard)", "- MHz; 6/6/1; 4 Avalanche, 2 Blizzard; 2-5,0-1"},
		{"guest of macOS", tree{}.arm("0-1", 0x61, 0), "Apple silicon", "- MHz; 2/2/1; 2 silicon; 0-1"},
		{"little cores with the higher clock",
			tree{}.arm("0-1", 0x41, 0xd03).arm("2-5", 0x41, 0xd09).each("0-1", maxFreq, "1896000").each("2-5", maxFreq, "1800000"),
			"Arm Cortex-A73 + Cortex-A53", "1896 MHz; 6/6/1; 4 Cortex-A73, 2 Cortex-A53; 2-5,0-1"},
		{"two clusters alike", tree{}.arm("0-1", 0x41, 0xd03).arm("2-3", 0x41, 0xd03), "Arm Cortex-A53", "- MHz; 4/4/1; 4 Cortex-A53; 0-3"},
		{"unknown Arm part", tree{}.arm("0", 0x99, 0x123), "Arm implementer 0x99 part 0x123", "- MHz; 1/1/1; 1 part 0x123; 0"},
		{"hybrid with favoured cores",
			hybrid().each("0-1", maxFreq, "4900000").each("2-3", maxFreq, "5000000").each("4-7", maxFreq, "3800000"),
			"Intel Test", "5000 MHz; 8/6/1; 2 performance, 4 efficiency; 2,0,4-7,3,1"},
		{"hybrid with CPPC and no cpufreq",
			hybrid().each("0-1", ranking, "63").each("2-3", ranking, "64").each("4-7", ranking, "38"),
			"Intel Test", "- MHz; 8/6/1; 2 performance, 4 efficiency; 2,0,4-7,3,1"},
		{"hybrid known by SMT alone", hybrid(), "Intel Test", "- MHz; 8/6/1; 2 performance, 4 efficiency; 0,2,4-7,1,3"},
		{"hybrid without SMT, known by its counters",
			tree{}.cores("0-5", 1, intelInfo).with("sys/devices/cpu_core/cpus", "2-3", "sys/devices/cpu_atom/cpus", "4-5", "sys/devices/cpu_lowpower/cpus", "0-1"),
			"Intel Test", "- MHz; 6/6/1; 2 performance, 2 efficiency, 2 low-power; 2-5,0-1"},
		{"hybrid with two speeds of efficiency core",
			hybrid().each("0-3", maxFreq, "4800000").each("4-5", maxFreq, "3800000").each("6-7", maxFreq, "2500000"),
			"Intel Test", "4800 MHz; 8/6/1; 2 performance, 2 efficiency, 2 low-power; 0,2,4-7,1,3"},
		{"an offline sibling is not a kind of core",
			hybrid().with(cpuDir+"/online", "0-4", cpuDir+"/present", "0-7"), "Intel Test", "- MHz; 5/3/1; 3 uniform; 0,2,4,1,3"},
		{"AMD's ranking is an order, not a kind",
			tree{}.cores("0-3", 2, amdInfo).each("0-1", ranking, "166").each("2-3", ranking, "236"),
			"AMD Test", "- MHz; 4/2/1; 2 uniform; 2,0,3,1"},
		{"compact AMD cores",
			tree{}.cores("0-3", 2, amdInfo).each("0-1", maxFreq, "3300000").each("2-3", maxFreq, "5100000"),
			"AMD Test", "5100 MHz; 4/2/1; 1 performance, 1 efficiency; 2,0,3,1"},
		{"a mask that splits a core", hybrid().with("proc/self/status", "Cpus_allowed_list:\t1-4"),
			"Intel Test", "- MHz; 8/6/1; 2 performance, 4 efficiency; 1-2,4,3"},
		{"policies without links",
			tree{}.cores("0-1", 1, amdInfo).with(cpuDir+"/cpufreq/policy0/related_cpus", "0 1", cpuDir+"/cpufreq/policy0/cpuinfo_max_freq", "3000000"),
			"AMD Test", "3000 MHz; 2/2/1; 2 uniform; 0-1"},
		{"no sys, and idle",
			tree{"proc/cpuinfo": "processor : 0\nmodel name : Core @ 2.80GHz\ncpu MHz : 800.0\nphysical id : 0\ncore id : 0\n\n" +
				"processor : 1\nphysical id : 0\ncore id : 0\n\nprocessor : 2\nphysical id : 1\ncore id : 0"},
			"Core @ 2.80GHz", "2800 MHz; 3/2/2; 2 uniform; 0,2,1"},
		{"no proc", tree{}.each("0-2", "online", "1").each("1", "online", "0"), unknownModel, "- MHz; 2/-/-; ; 0,2"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			m := test.tree.describe()
			equal(t, "model", m.Hardware.CPUModel, test.model)
			equal(t, "shape", shape(m), test.shape)
		})
	}
}

func TestMoreThan1024CPUs(t *testing.T) {
	const threads = 2048
	var cpuinfo strings.Builder
	var first, second []int
	for id := range threads {
		fmt.Fprintf(&cpuinfo, "processor : %d\nphysical id : %d\ncore id : %d\n\n", id, id/256, id%256/2)
	}
	for core := range threads / 2 {
		first, second = append(first, 2*core), append(second, 2*core+1)
	}
	m := tree{"proc/cpuinfo": cpuinfo.String(), "proc/self/status": "Cpus_allowed_list:\t0-2047"}.describe()
	equal(t, "placement", m.Placement, slices.Concat(first, second))
	equal(t, "fuzzers, cores, sockets", []int{m.DefaultFuzzers(), m.UsableCores(), *m.Hardware.Sockets}, []int{threads, threads / 2, 8})
}

func TestSurroundings(t *testing.T) {
	guest := func() tree { return tree{}.cores("0", 1, guestInfo) }
	metal := func() tree { return tree{}.cores("0", 1, intelInfo) }
	for want, tr := range map[string]tree{
		"- - -":                 metal().dmi("Microsoft Corporation", "Surface Laptop"),
		"unknown - -":           guest(),
		"AWS Nitro c6i.large -": guest().dmi(vendorEC2, "c6i.large"),
		"- c7g.metal -":         tree{}.arm("0", 0x41, 0xd40).dmi(vendorEC2, "c7g.metal"),
		"KVM - kubernetes":      guest().dmi("Google", "Google Compute Engine").with("proc/self/cgroup", "0::/kubepods.slice/pod1"),
		"Hyper-V - docker":      guest().dmi("Microsoft Corporation", "Virtual Machine").with(".dockerenv", ""),
		"Xen - lxc":             guest().with("sys/hypervisor/type", "xen", "run/systemd/container", "lxc"),
		"- - podman":            metal().dmi("Google", "Google Compute Engine").with("run/.containerenv", ""),
		"- - docker":            metal().with("proc/self/cgroup", "0::/system.slice/docker-1234.scope"),
	} {
		m := tr.describe()
		equal(t, "hypervisor, instance, container", show(m.Hardware.Hypervisor)+" "+show(m.Hardware.InstanceType)+" "+show(m.System.Container), want)
	}
}

func TestHostWithoutProcOrSys(t *testing.T) {
	m := describeHost(tree{}.fs())
	equal(t, "CPUs", m.Placement, slices.Sorted(maps.Keys(setOf(Host().Placement))))
	if m.Hardware.CPUModel == "" || m.Hardware.Threads < 1 || m.Hardware.Cores != nil || m.Hardware.MemoryBytes != nil {
		t.Errorf("hardware: %+v", m.Hardware)
	}
	equal(t, "load", m.ReadLoad(), Load{})
}

func TestSnapshotStaysInsideItsFolder(t *testing.T) {
	outside, sysroot := t.TempDir(), t.TempDir()
	for dir, tr := range map[string]tree{
		outside: {"meminfo": "MemTotal: 1024 kB", "cmdline": "mitigations=off"},
		sysroot: tree{}.cores("0", 1, amdInfo),
	} {
		if err := os.CopyFS(dir, tr.fs()); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"meminfo": outside + "/meminfo", "cmdline": strings.Repeat("../", 20) + outside + "/cmdline", "self": "self",
	} {
		if err := os.Symlink(target, sysroot+"/proc/"+link); err != nil {
			t.Fatal(err)
		}
	}
	m, err := Snapshot(sysroot)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "memory, mitigations, hypervisor", show(m.Hardware.MemoryBytes)+show(m.System.Mitigations)+show(m.Hardware.Hypervisor), "---")
}

func BenchmarkHost(b *testing.B) {
	for b.Loop() {
		Host()
	}
}
