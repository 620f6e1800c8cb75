package machine

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Keys of System.Settings. They are stored in records.
const (
	settingASLR         = "kernel.randomize_va_space"
	settingChildFirst   = "kernel.sched_child_runs_first"
	settingAutogroup    = "kernel.sched_autogroup_enabled"
	settingMigration    = "kernel.sched_migration_cost_ns"
	settingLatency      = "kernel.sched_latency_ns"
	settingCorePattern  = "kernel.core_pattern"
	settingHugePages    = "transparent_hugepage"
	settingBoost        = "cpufreq.boost"
	settingEnergy       = "cpufreq.energy_performance_preference"
	settingNoTurbo      = "intel_pstate.no_turbo"
	settingMaxPerf      = "intel_pstate.max_perf_pct"
	settingSMT          = "smt"
	settingSeccomp      = "seccomp"
	settingAudit        = "audit"
	settingHardenedCopy = "hardened_usercopy"
	settingClocksource  = "clocksource"
)

func (m *Machine) readSystem(cpus []cpu, status map[string]string) {
	f := m.files
	boot := strings.Fields(f.text("proc/cmdline"))
	m.System = System{
		Kernel:          known(kernelRelease(f)),
		Container:       known(container(f)),
		Governor:        known(policySetting(f, cpus, "scaling_governor")),
		CPUQuota:        known(cpuQuota(f, m.cgroups)),
		Mitigations:     known(bootOption(boot, "mitigations", "auto")),
		Vulnerabilities: vulnerabilities(f),
		Settings: map[string]string{
			settingCorePattern:  coreDestination(f.text("proc/sys/kernel/core_pattern")),
			settingHugePages:    selected(f.text("sys/kernel/mm/transparent_hugepage/enabled")),
			settingBoost:        f.text(cpuDir + "/cpufreq/boost"),
			settingEnergy:       policySetting(f, cpus, "energy_performance_preference"),
			settingNoTurbo:      f.text(cpuDir + "/intel_pstate/no_turbo"),
			settingMaxPerf:      f.text(cpuDir + "/intel_pstate/max_perf_pct"),
			settingSMT:          f.text(cpuDir + "/smt/control"),
			settingSeccomp:      map[string]string{"0": "off", "1": "strict", "2": "filter"}[status["seccomp"]],
			settingAudit:        bootOption(boot, "audit", "default"),
			settingHardenedCopy: bootOption(boot, "hardened_usercopy", "default"),
			settingClocksource:  f.text("sys/devices/system/clocksource/clocksource0/current_clocksource"),
		},
	}
	settings := m.System.Settings
	for _, sysctl := range []string{settingASLR, settingChildFirst, settingAutogroup, settingMigration, settingLatency} {
		settings[sysctl] = f.text("proc/sys/" + strings.ReplaceAll(sysctl, ".", "/"))
	}
	maps.DeleteFunc(settings, func(_, value string) bool { return value == "" })

	m.AFLSystemConfig = settings[settingASLR] == "0"
	m.AFLPersistentConfig = slices.Contains(boot, "mitigations=off")
}

func kernelRelease(f files) string {
	release := f.text("proc/sys/kernel/osrelease")
	// Only the third word: the rest of the line says who built the kernel, and where.
	if words := strings.Fields(f.text("proc/version")); release == "" && len(words) > 2 {
		return words[2]
	}
	return release
}

// bootOption gives the value that the kernel took, which is the last before the arguments
// of init. It gives "" if the command line is unknown.
func bootOption(boot []string, name, unset string) string {
	if len(boot) == 0 {
		return ""
	}
	var value string
	for _, word := range boot {
		if word == "--" {
			break
		}
		if given, ok := strings.CutPrefix(strings.ReplaceAll(word, `"`, ""), name+"="); ok {
			value = given
		}
	}
	return cmp.Or(value, unset)
}

// policySetting reads one cpufreq file for all CPUs, and joins the values if they differ.
func policySetting(f files, cpus []cpu, name string) string {
	values := map[string]bool{}
	for _, c := range cpus {
		values[f.text(c.policy+"/"+name)] = true
	}
	delete(values, "")
	return strings.Join(slices.Sorted(maps.Keys(values)), ",")
}

// vulnerabilities is nil if the kernel does not say, and empty if no flaw affects the CPU.
func vulnerabilities(f files) map[string]string {
	const dir = cpuDir + "/vulnerabilities"
	names := f.list(dir)
	if len(names) == 0 {
		return nil
	}
	flaws := map[string]string{}
	for _, name := range names {
		if state := f.text(dir + "/" + name); state != "" && state != "Not affected" {
			flaws[name] = state
		}
	}
	return flaws
}

// coreDestination keeps what matters of a core pattern, since the pattern may hold a private path.
func coreDestination(pattern string) string {
	switch {
	case pattern == "":
		return ""
	case pattern[0] == '|' || pattern[0] == '@':
		return "handler"
	}
	return "file"
}

// selected picks the choice in brackets: "always [madvise] never".
func selected(choices string) string {
	_, rest, _ := strings.Cut(choices, "[")
	choice, _, _ := strings.Cut(rest, "]")
	return choice
}
