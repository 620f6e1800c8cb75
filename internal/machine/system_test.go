package machine

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"execbench/internal/testenv"
)

const (
	cgroupFile = "proc/self/cgroup"
	mountsFile = "proc/self/mountinfo"
	v2Mount    = "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw"
)

func TestQuota(t *testing.T) {
	v1 := func(dir, quota string) []string {
		return []string{dir + "/cpu.cfs_quota_us", quota, dir + "/cpu.cfs_period_us", "100000"}
	}
	tests := []struct {
		name string
		tree tree
		want string
	}{
		{"none", hybrid().with("sys/fs/cgroup/cpu.max", "max 100000"), "quota -, 8 fuzzers, 6 cores"},
		{"rounded down", hybrid().with(cgroupFile, "0::/", mountsFile, v2Mount, "sys/fs/cgroup/cpu.max", "250000 100000"), "quota 2.5, 2 fuzzers, 2 cores"},
		{"under one CPU", hybrid().with("sys/fs/cgroup/cpu.max", "25000 50000"), "quota 0.5, 1 fuzzers, 1 cores"},
		{"above the mask", hybrid().with("sys/fs/cgroup/cpu.max", "600000 100000", "proc/self/status", "Cpus_allowed_list:\t0-2"), "quota 6, 3 fuzzers, 2 cores"},
		{"an ancestor is tighter", hybrid().with(cgroupFile, "0::/a/b:c/d", mountsFile, v2Mount, "sys/fs/cgroup/a/cpu.max", "500000 100000",
			"sys/fs/cgroup/a/b:c/cpu.max", "300000 100000", "sys/fs/cgroup/a/b:c/d/cpu.max", "400000 100000", "sys/fs/cgroup/other/cpu.max", "100000 100000"),
			"quota 3, 3 fuzzers, 3 cores"},
		{"outside the namespace", hybrid().with(cgroupFile, "0::/../x", mountsFile, v2Mount, "sys/fs/cgroup/cpu.max", "100000 100000"), "quota -, 8 fuzzers, 6 cores"},
		{"v1 nested, without mountinfo", hybrid().with(cgroupFile, "5:cpuset:/x\n4:cpu,cpuacct:/a/b\n0::/").
			with(v1("sys/fs/cgroup/cpu,cpuacct/a", "400000")...).with(v1("sys/fs/cgroup/cpu,cpuacct/a/b", "-1")...), "quota 4, 4 fuzzers, 4 cores"},
		{"v1 mounted into a container", hybrid().with(cgroupFile, "4:cpu,cpuacct:/docker/1234/job", mountsFile,
			"1 0 0:1 /docker/1234 /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"+
				`2 0 0:2 /docker/1234 /my\040groups ro master:1 - cgroup cgroup rw,cpu,cpuacct`).
			with(v1("my groups", "700000")...).with(v1("my groups/job", "200000")...), "quota 2, 2 fuzzers, 2 cores"},
	}
	for _, test := range tests {
		m := test.tree.describe()
		equal(t, test.name, fmt.Sprintf("quota %s, %d fuzzers, %d cores", show(m.System.CPUQuota), m.DefaultFuzzers(), m.UsableCores()), test.want)
	}
}

func TestReadLoad(t *testing.T) {
	const stat = "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 1 2 3 400 50 6 7 8 0 0\ncpu1025 1 0 0 100 0 0 0 0 0 0\nintr 1 2 3"
	load := tree{"proc/stat": stat, cgroupFile: "0::/a/b", "sys/fs/cgroup/cpu.stat": "usage_usec 5",
		"sys/fs/cgroup/a/cpu.stat": "nr_throttled 2\nthrottled_usec 1500", "sys/fs/cgroup/a/b/cpu.stat": "throttled_usec 500"}.describe().ReadLoad()
	equal(t, "v2", load, Load{
		Idle:      map[int]time.Duration{0: 4500 * time.Millisecond, 1025: time.Second},
		Steal:     map[int]time.Duration{0: 80 * time.Millisecond, 1025: 0},
		Throttled: new(2 * time.Millisecond),
	})
	load = tree{"proc/stat": "cpu0 0 0 0 0 0 0 0 0 0 0", "sys/fs/cgroup/cpu/cpu.stat": "throttled_time 3000"}.describe().ReadLoad()
	equal(t, "v1, with counters that stand still", load, Load{Throttled: new(3 * time.Microsecond)})
}

func TestCurrentMHz(t *testing.T) {
	const current = "cpufreq/scaling_cur_freq"
	for name, test := range map[string]struct {
		tree tree
		want string
	}{
		"cpufreq":         {hybrid().each("0", current, "3000000").each("1", current, "4000000").each("2", current, "800000"), "3500"},
		"one CPU unknown": {hybrid().each("0", current, "3000000").each("1", current, "<unknown>"), "-"},
		"live cpuinfo":    {tree{}.cores("0-1", 1, intelInfo+"\ncpu MHz : 3100.5"), "3100.5"},
		"fixed cpuinfo":   {tree{}.cores("0-1", 1, amdInfo+"\ncpu MHz : 3100.5"), "-"},
		"guest":           {tree{}.cores("0-1", 1, guestInfo).each("0-1", current, "2500000"), "-"},
	} {
		equal(t, name, show(test.tree.describe().CurrentMHz([]int{0, 1})), test.want)
	}
}

func TestTuning(t *testing.T) {
	for _, test := range []struct{ cmdline, aslr, want string }{
		{"", "", "- false false"},
		{"quiet", "2", "auto false false"},
		{"quiet mitigations=off", "0", "off true true"},
		{"x.mitigations=off mitigations=auto,nosmt", "1", "auto,nosmt false false"},
		// AFL++'s script looks for the word; the kernel takes the last before "--".
		{"mitigations=off mitigations=auto -- mitigations=off", "2", "auto true false"},
	} {
		m := tree{"proc/cmdline": test.cmdline, "proc/sys/kernel/randomize_va_space": test.aslr}.describe()
		equal(t, test.cmdline, fmt.Sprintf("%s %t %t", show(m.System.Mitigations), m.AFLPersistentConfig, m.AFLSystemConfig), test.want)
	}
}

func TestAdvice(t *testing.T) {
	m := hybrid().each("0-3", "cpufreq/scaling_governor", "powersave").each("4-7", "cpufreq/scaling_governor", "performance").
		with("sys/kernel/mm/transparent_hugepage/enabled", "always madvise [never]", cpuDir+"/smt/control", "notsupported",
			"proc/self/status", "Seccomp:\t2", "proc/sys/kernel/core_pattern", "|/usr/share/apport/apport %p").describe()
	got := map[string]string{}
	sh := testenv.Program(t, "sh")
	for _, advice := range m.Advice() {
		if advice.Value != nil {
			got[advice.Setting] = fmt.Sprint(*advice.Value, " ", advice.Tuned())
		}
		if out, err := exec.Command(sh, "-n", "-c", advice.Command).CombinedOutput(); err != nil {
			t.Errorf("the shell cannot parse %s: %s", advice.Command, out)
		}
	}
	equal(t, "values", got, map[string]string{
		"governor": "performance,powersave false", settingHugePages: "never true", settingSeccomp: "filter false", settingCorePattern: "handler false",
	})
}

func TestNothingPrivateIsKept(t *testing.T) {
	m := tree{}.arm("0", 0x41, 0xd0b).dmi("Maker", "private-box").with(
		"proc/cpuinfo", "processor : 0\nCPU implementer : 0x41\nCPU part : 0xd0b\n\nSerial : private",
		"proc/version", "Linux version 6.1.0 (private@private) (gcc 12) #1 SMP",
		"proc/cmdline", "root=UUID=private hostname=private", "proc/sys/kernel/core_pattern", "/home/private/core",
		"proc/sysinfo", "LPAR Number: 1\nLPAR Name: private", cgroupFile, "0::/docker/private",
		"proc/meminfo", "MemTotal:        2048 kB", cpuDir+"/vulnerabilities/mds", "Not affected", cpuDir+"/vulnerabilities/spectre_v2", "Vulnerable").describe()
	text, err := json.Marshal([]any{m, m.Advice()})
	if err != nil || strings.Contains(string(text), "private") {
		t.Errorf("%v: %s", err, text)
	}
	equal(t, "kernel and memory", show(m.System.Kernel)+" "+show(m.Hardware.MemoryBytes), "6.1.0 2097152")
	equal(t, "flaws", m.System.Vulnerabilities, map[string]string{"spectre_v2": "Vulnerable"})
}

func TestUserEmulator(t *testing.T) {
	stat := func(vsize string) string { return "7 (a) b) R" + strings.Repeat(" 0", 19) + " " + vsize + " 0" }
	native := files{tree{"proc/sys/kernel/arch": "aarch64", "proc/self/stat": stat("4096")}.fs()}
	equal(t, "native", underUserEmulator(native, "arm64"), false)
	equal(t, "foreign kernel", underUserEmulator(native, "amd64"), true)
	equal(t, "made-up stat", underUserEmulator(files{tree{"proc/self/stat": stat("0")}.fs()}, "arm64"), true)
}

func BenchmarkReadLoad(b *testing.B) {
	m := Host()
	for b.Loop() {
		m.ReadLoad()
	}
}
