package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"execbench/internal/display"
	"execbench/internal/machine"
)

func newMachineCommand() *cobra.Command {
	var sysroot string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "machine",
		Short: "Describe this machine and how to tune it",
		Long: `Describe this machine as a record would, and show the order in which fuzzers get CPUs.

Then list each setting known to affect fuzzing speed, with its value here, the faster
value, the command that sets it and what that costs in security. bench changes none.`,
		Example: `  bench machine
  bench machine --json | jq .hardware
  bench machine --sysroot copy-of-a-server`,
		Args: usageArgs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := chooseMachine(sysroot, cmd.Flags().Changed("sysroot"))
			if err != nil {
				return err
			}
			if asJSON {
				return printMachineJSON(cmd.OutOrStdout(), m)
			}
			_, err = io.WriteString(cmd.OutOrStdout(), machineFactsText(m)+machineAdviceText(m.Advice()))
			return err
		},
	}
	cmd.Flags().StringVar(&sysroot, "sysroot", "", "describe the copy of proc and sys in `DIR`, not this machine")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, with hardware and system as in a record")
	cobra.CheckErr(cmd.MarkFlagDirname("sysroot"))
	return cmd
}

func chooseMachine(sysroot string, given bool) (*machine.Machine, error) {
	switch {
	case !given:
		return machine.Host(), nil
	case sysroot == "":
		return nil, usageErrorf("--sysroot needs a folder that holds proc and sys")
	}
	return machine.Snapshot(sysroot)
}

func printMachineJSON(w io.Writer, m *machine.Machine) error {
	return printJSON(w, struct {
		Hardware       machine.Hardware `json:"hardware"`
		System         machine.System   `json:"system"`
		Config         map[string]bool  `json:"config"`
		Placement      []int            `json:"placement"`
		DefaultFuzzers int              `json:"default_fuzzers"`
		Emulated       bool             `json:"emulated"`
		Advice         []machine.Advice `json:"advice"`
	}{
		m.Hardware, m.System,
		map[string]bool{"afl_system_config": m.AFLSystemConfig, "afl_persistent_config": m.AFLPersistentConfig},
		m.Placement, m.DefaultFuzzers(), m.Emulated(), m.Advice(),
	})
}

func machineFactsText(m *machine.Machine) string {
	var text strings.Builder
	fact := func(name string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "%-23s%s\n", name, display.Line(line))
			name = ""
		}
	}
	const unknown, none = "unknown", "none found"
	mhz := func(x float64) string { return fmt.Sprintf("%.0f MHz", x) }
	yesNo := map[bool]string{true: "yes", false: "no"}
	hardware, system := m.Hardware, m.System

	fact("CPU", hardware.CPUModel)
	fact("Highest clock", factOr(hardware.MaxMHz, mhz, unknown))
	fact("Threads", strconv.Itoa(hardware.Threads))
	fact("Cores", factOr(hardware.Cores, strconv.Itoa, unknown))
	fact("Sockets", factOr(hardware.Sockets, strconv.Itoa, unknown))
	fact("NUMA nodes", factOr(hardware.NUMANodes, strconv.Itoa, unknown))
	var kinds []string
	for _, kind := range hardware.CoreKinds {
		kinds = append(kinds, fmt.Sprintf("%s: %s, %s%s", kind.Name, display.Count(kind.Cores, "core"),
			display.Count(kind.Threads, "thread"), factOr(kind.MaxMHz, func(x float64) string { return ", " + mhz(x) }, "")))
	}
	fact("Kinds of core", kinds...)
	fact("Memory", factOr(hardware.MemoryBytes, func(n int64) string { return fmt.Sprintf("%.1f GiB", float64(n)/(1<<30)) }, unknown))
	fact("Hypervisor", factOr(hardware.Hypervisor, display.Line, none))
	fact("Instance type", factOr(hardware.InstanceType, display.Line, none))
	fact("Container", factOr(system.Container, display.Line, none))
	if m.Emulated() {
		fact("Emulated", "yes: scores here are the emulator's, not the CPU's")
	}
	fact("Kernel", factOr(system.Kernel, display.Line, unknown))
	fact("Governor", factOr(system.Governor, display.Line, none))
	fact("Mitigations", factOr(system.Mitigations, display.Line, unknown))
	var flaws []string
	for _, name := range slices.Sorted(maps.Keys(system.Vulnerabilities)) {
		flaws = append(flaws, name+": "+system.Vulnerabilities[name])
	}
	fact("CPU flaws", flaws...)
	fact("afl-system-config", yesNo[m.AFLSystemConfig])
	fact("afl-persistent-config", yesNo[m.AFLPersistentConfig])
	fact("CPU quota", factOr(system.CPUQuota, func(x float64) string { return fmt.Sprintf("%.4g CPUs", x) }, none))
	fact("Default fuzzers", strconv.Itoa(m.DefaultFuzzers()))
	fact("Placement", machine.FormatCPUList(m.Placement))
	return text.String()
}

func factOr[T any](value *T, format func(T) string, missing string) string {
	if value == nil {
		return missing
	}
	return format(*value)
}

func machineAdviceText(list []machine.Advice) string {
	var untuned, tuned, absent strings.Builder
	for _, advice := range list {
		if advice.Value == nil {
			fmt.Fprintf(&absent, "  %s (faster: %s)\n", advice.Setting, advice.Faster)
			continue
		}
		section := &untuned
		if advice.Tuned() {
			section = &tuned
		}
		fmt.Fprintf(section, "\n  %s: %s here, faster: %s\n    %s\n    Command:       %s\n    Security cost: %s\n",
			advice.Setting, display.Line(*advice.Value), advice.Faster, advice.Effect, advice.Command, advice.SecurityCost)
	}
	section := func(heading string, body fmt.Stringer) string {
		if body.String() == "" {
			return ""
		}
		return "\n" + heading + "\n" + body.String()
	}
	return section("Settings that could be faster (bench changes none; measure the gain with bench compare):", &untuned) +
		section("Settings that have the faster value:", &tuned) +
		section("Settings that this machine lacks or does not show:", &absent)
}
