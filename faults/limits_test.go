//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"execbench/internal/machine"
	"execbench/internal/testenv"
	"execbench/results"
)

// limitFaults go from where bench can only just start to where two fuzzers fit.
func limitFaults() (faults []fault) {
	const megabyte = 1 << 20
	for _, limit := range []struct {
		kind, flag, advice string
		values             []int
	}{
		{"few open files", "--nofile", "ulimit -n", []int{8, 10, 12, 14, 16, 20, 24, 64, 199, 256}},
		{"few processes", "--nproc", "ulimit -u", []int{8, 12, 16, 20, 24, 28, 32, 40, 64}},
		{"little memory", "--as", "ulimit -v", []int{900 * megabyte, 1000 * megabyte, 1500 * megabyte}},
		{"little memory", "--data", "ulimit -[vd]", []int{120 * megabyte, 200 * megabyte}},
		{"small files", "--fsize", "ulimit -f", []int{8 << 10, 64 << 10}},
	} {
		for i, value := range limit.values {
			setting := fmt.Sprint(limit.flag, "=", value)
			faults = append(faults, fault{
				kind: limit.kind, variant: setting, fullOnly: i%3 != 1,
				setups: setupsNamed("futex", "signal", "batch", "fork", "go-futex", "c-signal", "afl-signal", "afl-c-fork"),
				run: func(b *sandbox) outcome {
					if limit.flag == "--nproc" {
						b.dropRoot() // Root is exempt.
					}
					b.wrap("prlimit", setting)
					b.env = []string{"GOMAXPROCS=2"} // What the Go runtime needs must not depend on the machine.
					return b.measure("--fuzzers", "2").verifyWholeOrRefusal(limit.advice)
				},
			})
		}
	}
	return faults
}

func confinementFaults() []fault {
	return []fault{
		{kind: "unprivileged user", run: func(b *sandbox) outcome {
			b.dropRoot()
			return b.measure().verifyWhole()
		}},
		{kind: "taskset", run: confineToLastCPU},
		{kind: "pinning refused", run: func(b *sandbox) outcome {
			b.filterCall(unix.SYS_SCHED_SETAFFINITY, unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM))
			result := b.measure().verifyWhole()
			if m := b.stored(); !m.HasWarning(results.WarnUnpinned) || m.CPUs != nil {
				b.Errorf("stored as pinned: %+v", m)
			}
			return result
		}},
		{kind: "noexec temporary folder", run: func(b *sandbox) outcome {
			b.mountEmpty(tempDir, unix.MS_NOEXEC, "")
			return b.measure().verifyWhole()
		}},
		{kind: "noexec temporary folder", variant: "as basedir", setups: setupsNamed("afl-signal", "afl-fork"), run: func(b *sandbox) outcome {
			b.mountEmpty(tempDir, unix.MS_NOEXEC, "")
			return b.measure("--basedir", tempDir).verifyRefusal(1, "noexec")
		}},
		{kind: "unreadable sysfs", run: func(b *sandbox) outcome {
			b.mountEmpty("/sys", 0, "mode=0")
			b.dropRoot()
			return b.measure().verifyWhole()
		}},
		{kind: "paths with spaces", setups: setupsNamed("c-fork", "afl-c-fork"), run: func(b *sandbox) outcome {
			args := b.args()
			args[slices.Index(args, b.target)] = targetSource
			args = append(args, "--basedir", tempDir+"/not yet/there", "--keep", privateDir+"/kept data", "--results", resultsFile, "--", "@@")
			return b.launch(append([]string{benchProgram}, args...)).verifyWhole()
		}},
		{kind: "piped core_pattern, powersave", setups: setupsWhere(setup.underAFL), run: untunedSystem},
	}
}

// dropRoot has bench run as a user who has no other process.
func (b *sandbox) dropRoot() {
	if mapping := strings.Fields(b.read("/proc/self/uid_map")); mapping[2] != "4294967295" {
		testenv.Missing(b.T, "needs root, to become another user")
	}
	id := strconv.Itoa(1<<30 + rand.IntN(1<<29))
	b.wrap("setpriv", "--reuid", id, "--regid", id, "--clear-groups")
}

// filterCall has seccomp answer one system call of bench and of all that it starts.
func (b *sandbox) filterCall(number, action uint32) {
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: action},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	b.onThread = func() error {
		program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program))); errno != 0 {
			return fmt.Errorf("installing a seccomp filter: %w", errno)
		}
		return nil
	}
}

func allowedCPUs(pid int) string {
	_, rest, _ := strings.Cut(string(procFile(pid, "status")), "Cpus_allowed_list:\t")
	list, _, _ := strings.Cut(rest, "\n")
	return list
}

func (b *sandbox) usableCPUs() []int {
	cpus, err := machine.ParseCPUList(allowedCPUs(os.Getpid()))
	must(b.T, err)
	return cpus
}

func confineToLastCPU(b *sandbox) outcome {
	last := slices.Max(b.usableCPUs())
	b.wrap("taskset", "--cpu-list", strconv.Itoa(last))
	args := b.args()
	at := slices.Index(args, "--fuzzers")
	r := b.launch(slices.Concat(b.wrapper, []string{benchProgram}, slices.Delete(args, at, at+2)))
	r.awaitFuzzing()
	for _, p := range processes() {
		if list := allowedCPUs(p.pid); list != "" && list != strconv.Itoa(last) {
			b.Errorf("%v may run on CPUs %s", p, list)
		}
	}
	result := r.verifyWhole()
	if m := b.stored(); m.FuzzersUsed != 1 || !slices.Equal(m.CPUs, []int{last}) {
		b.Errorf("%d fuzzers on CPUs %v", m.FuzzersUsed, m.CPUs)
	}
	return result
}

// untunedSystem shows afl-fuzz the two settings at which it refuses to start. The real ones stay as they are.
func untunedSystem(b *sandbox) outcome {
	pattern := privateDir + "/core_pattern"
	b.write(pattern, "|/bin/false\n")
	b.mount(pattern, "/proc/sys/kernel/core_pattern", "", unix.MS_BIND, "")
	b.mountEmpty("/sys/devices/system/cpu", 0, "")
	for _, cpu := range b.usableCPUs() {
		dir := fmt.Sprintf("/sys/devices/system/cpu/cpu%d/cpufreq", cpu)
		must(b.T, os.MkdirAll(dir, 0o755))
		for name, value := range map[string]string{"scaling_governor": "powersave", "scaling_min_freq": "800000", "scaling_max_freq": "3000000"} {
			b.write(dir+"/"+name, value+"\n")
		}
	}
	result := b.measure().verifyWhole()
	if !strings.Contains(b.read(resultsFile), "powersave") {
		b.Error("the record does not name the governor")
	}
	return result
}
