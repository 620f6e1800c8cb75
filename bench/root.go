package main

import "github.com/spf13/cobra"

const defaultResultsFile = "benchmark-results.jsonl"

var subcommands = []func() *cobra.Command{
	newCheckCommand, newCompareCommand, newExportCommand, newMachineCommand, newMergeCommand,
	newReplayCommand, newReportCommand, newSweepCommand, newTargetCommand,
}

func newRootCommand() *cobra.Command {
	root := newMeasureCommand()
	root.Version = version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageErrorf("%w", err) })
	for _, newCommand := range subcommands {
		root.AddCommand(newCommand())
	}
	return root
}
