package afl

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Instance is one afl-fuzz of a run.
type Instance struct {
	Number, CPU   int
	Seeds, Output string
	// Duration is in whole seconds; 0 asks for one round of the queue's first entry.
	Duration time.Duration
	// Timeout is for one exec; 0 leaves it to afl-fuzz.
	Timeout time.Duration
	Target  []string
}

// Args returns the script's arguments for afl-fuzz. The one addition is -b: left to
// itself, afl-fuzz takes the first free CPU whatever the affinity mask says.
func (i Instance) Args() []string {
	role := "-S"
	if i.Number == 0 {
		role = "-M"
	}
	args := []string{"-i", i.Seeds, "-o", i.Output, role, strconv.Itoa(i.Number), "-s", "123", "-D", "-b", strconv.Itoa(i.CPU)}
	if i.Duration > 0 {
		args = append(args, "-V", strconv.Itoa(int(i.Duration.Seconds())))
	}
	if i.Timeout > 0 {
		args = append(args, "-t", strconv.FormatInt(max(i.Timeout.Milliseconds(), 5), 10))
	}
	return slices.Concat(args, []string{"--"}, i.Target)
}

// Env returns the script's variables, and AFL_SKIP_CPUFREQ, without which afl-fuzz refuses a powersave governor.
func (i Instance) Env() []string {
	env := []string{
		"AFL_DISABLE_TRIM=1", "AFL_FAST_CAL=1", "AFL_NO_UI=1", "AFL_TRY_AFFINITY=1",
		"AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_SKIP_CPUFREQ=1",
	}
	if i.Duration == 0 {
		env = append(env, "AFL_BENCH_JUST_ONE=1")
	}
	return env
}

// UserEnv returns the environment that a user's target may need, without the settings
// for AFL++ that would change the workload.
func UserEnv() []string {
	kept := []string{
		"AFL_PATH", "AFL_PRELOAD", "AFL_MAP_SIZE", "AFL_CRASH_EXITCODE", "AFL_FORKSRV_INIT_TMOUT",
		"AFL_SKIP_BIN_CHECK", "AFL_PERSISTENT", "AFL_DEFER_FORKSRV",
	}
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(strings.TrimLeft(name, "_"), "AFL_") && !slices.Contains(kept, name)
	})
}
