package program

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// The exit codes by which sanitizers that do not abort report a fault.
const (
	msanExitCode = 86
	lsanExitCode = 23
)

// Environment returns the user's environment without what would change the protocol,
// and with sanitizers set to abort. With reports, they also explain each fault, which is slow.
func Environment(reports bool) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "__AFL_") || strings.HasPrefix(name, "EXECBENCH_") || strings.HasSuffix(name, "SAN_OPTIONS") ||
			slices.Contains([]string{"AFL_CHILD_SYNC_SHM", "AFL_OLD_FORKSERVER", "AFL_MAP_SIZE"}, name)
	})
	common := "detect_leaks=0:allocator_may_return_null=1:symbolize=0:malloc_context_size=0:" +
		"handle_segv=0:handle_sigbus=0:handle_abort=0:handle_sigfpe=0:handle_sigill=0"
	if reports {
		common = "detect_leaks=0:allocator_may_return_null=1:symbolize=1:print_stacktrace=1"
	}
	for _, sanitizer := range []struct{ name, own string }{
		{"ASAN", common}, {"UBSAN", common + ":halt_on_error=1"}, {"TSAN", "halt_on_error=1"},
		{"MSAN", fmt.Sprintf("%s:exit_code=%d", common, msanExitCode)},
		{"LSAN", fmt.Sprintf("exitcode=%d", lsanExitCode)},
	} {
		// The last mention of an option wins.
		name := sanitizer.name + "_OPTIONS"
		env = append(env, name+"="+sanitizer.own+":"+os.Getenv(name)+":abort_on_error=1")
	}
	if os.Getenv("LD_BIND_LAZY") == "" {
		env = append(env, "LD_BIND_NOW=1") // Otherwise every child binds its symbols again.
	}
	return env
}

// CrashCodes lists the exit codes that count as a crash.
func (p Program) CrashCodes() []int {
	var codes []int
	if p.Sanitized && !p.Native {
		codes = append(codes, msanExitCode, lsanExitCode)
	}
	if code, err := strconv.Atoi(os.Getenv("AFL_CRASH_EXITCODE")); err == nil {
		codes = append(codes, code&0xff)
	}
	return codes
}
