package machine

import "strings"

// Advice is one setting that is known to affect fuzzing speed.
type Advice struct {
	Setting string `json:"setting"`
	// Value is nil where the machine lacks the setting or does not show it.
	Value  *string `json:"value"`
	Faster string  `json:"faster"`
	Effect string  `json:"effect"`
	// Command is for a shell. bench never runs it.
	Command      string `json:"command"`
	SecurityCost string `json:"security_cost"`
}

// Tuned reports whether the setting has its faster value.
func (a Advice) Tuned() bool { return a.Value != nil && *a.Value == a.Faster }

// Advice lists every such setting, roughly from the largest effect to the smallest.
func (m *Machine) Advice() []Advice {
	values := map[string]*string{"mitigations": m.System.Mitigations, "governor": m.System.Governor}
	for name, value := range m.System.Settings {
		values[name] = &value
	}
	if smt := m.System.Settings[settingSMT]; strings.HasPrefix(smt, "not") || smt == "forceoff" {
		delete(values, settingSMT) // there is none to turn on
	}

	var list []Advice
	add := func(setting, faster string, command func(setting, value string) string, effect, cost string) {
		list = append(list, Advice{setting, values[setting], faster, effect, command(setting, faster), cost})
	}
	const (
		none = "None."
		heat = "None; more power and heat."
	)
	add("mitigations", "off", bootCommand,
		"Defences against CPU flaws slow every system call and context switch.",
		"Severe: any local code may read the memory of the kernel, other processes and guests.")
	add("governor", "performance", writeCommand(cpuDir+"/cpu*/cpufreq/scaling_governor"),
		"Other governors may hold the clock down under short bursts of work.", heat)
	add(settingBoost, "1", writeCommand(cpuDir+"/cpufreq/boost"), "Lets cores run above their base clock.", heat)
	add(settingNoTurbo, "0", writeCommand(cpuDir+"/intel_pstate/no_turbo"), "Lets Intel cores run above their base clock.", heat)
	add(settingMaxPerf, "100", writeCommand(cpuDir+"/intel_pstate/max_perf_pct"), "A lower value caps the clock.", heat)
	add(settingEnergy, "performance", writeCommand(cpuDir+"/cpu*/cpufreq/energy_performance_preference"),
		"Tells a CPU that picks its own clock to favour speed.", heat)
	add(settingSMT, "on", writeCommand(cpuDir+"/smt/control"),
		"A second fuzzer on each core usually raises the total; bench sweep shows by how much.",
		"Threads of one core can spy on each other through the caches and buffers that they share.")
	add(settingSeccomp, "off", fixedCommand("docker run --security-opt seccomp=unconfined IMAGE"),
		"A container's or service's filter checks every system call.",
		"The target can reach every system call, which makes escaping the container easier.")
	add(settingASLR, "0", sysctlCommand,
		"A fixed address layout makes starting a target cheaper and its runs repeatable.",
		"Memory bugs in every program on the machine become much easier to exploit.")
	add(settingHugePages, "never", writeCommand("sys/kernel/mm/transparent_hugepage/enabled"),
		"Huge pages are slow to clear, and to copy after a fork.", "None; programs with large heaps may slow down.")
	add(settingAudit, "0", bootCommand,
		"Where auditing is active, it adds work to every system call.", "No audit log until the next boot without the option.")
	add(settingHardenedCopy, "off", bootCommand,
		"The kernel checks the bounds of each copy to or from a program.", "Overflows in the kernel become easier to exploit.")
	add(settingCorePattern, "file", fixedCommand("sudo sysctl -w kernel.core_pattern=core"),
		"A crash handler delays every crash, which a fuzzer may then take for a hang.",
		"Crashes are no longer reported, and core files may leave secrets in working folders.")
	add(settingChildFirst, "1", sysctlCommand, "A forked target runs before its parent does.", none)
	add(settingAutogroup, "1", sysctlCommand, "Busy programs in other terminals take less from the fuzzers.", none)
	add(settingMigration, "50000000", sysctlCommand, "Processes stay on the CPU whose cache they have warmed.", none)
	add(settingLatency, "250000000", sysctlCommand, "Longer time slices mean fewer context switches.", "None; a busy desktop feels slower.")
	return list
}

func sysctlCommand(setting, value string) string { return "sudo sysctl -w " + setting + "=" + value }

// bootCommand is for GRUB as Debian and Ubuntu set it up.
func bootCommand(setting, value string) string {
	return `echo 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX ` + setting + "=" + value +
		`"' | sudo tee -a /etc/default/grub && sudo update-grub  # then reboot`
}

func writeCommand(file string) func(_, value string) string {
	return func(_, value string) string { return "echo " + value + " | sudo tee /" + file }
}

func fixedCommand(command string) func(_, _ string) string {
	return func(_, _ string) string { return command }
}
