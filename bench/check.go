package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/curate"
)

func newCheckCommand() *cobra.Command {
	var printSchema bool
	cmd := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Check a results file and its COMPARISON.md",
		Long: `Check that every record fits the JSON Schema, that ids are unique, that totals,
means and paths add up, and that each row of the COMPARISON.md beside the file has an
undisturbed record behind it that agrees.

Each fault is listed with its file and line, and the exit code is then 3.
FILE defaults to ` + defaultResultsFile + `; - is stdin, which has no table.`,
		Example: `  bench check
  bench check ../AFLplusplus/benchmark/benchmark-results.jsonl
  bench check --schema > record.schema.json`,
		Args: usageArgs(cobra.MaximumNArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if printSchema {
				_, err := fmt.Fprint(cmd.OutOrStdout(), results.JSONSchema())
				return err
			}
			return check(cmd, append(args, defaultResultsFile)[0])
		},
	}
	cmd.Flags().BoolVar(&printSchema, "schema", false, "print the JSON Schema of a record, and check nothing")
	return cmd
}

func check(cmd *cobra.Command, path string) error {
	out := cmd.OutOrStdout()
	checked, err := curate.Check(cmd.InOrStdin(), path, func(fault curate.Fault) {
		fmt.Fprintln(out, display.Line(fault.String()))
	})
	if err != nil {
		return err
	}
	scope := display.Count(checked.Records, "record") + " (there is no table)"
	if checked.Table != "" {
		scope = fmt.Sprintf("%s and %s of %s", display.Count(checked.Records, "record"), display.Count(checked.Rows, "row"), checked.Table)
	}
	if checked.Faults > 0 {
		return gateErrorf("%s in %s", display.Count(checked.Faults, "fault"), scope)
	}
	fmt.Fprintf(out, "No faults in %s.\n", scope)
	return nil
}
