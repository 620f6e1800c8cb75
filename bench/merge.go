package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"execbench/internal/display"
	"execbench/results/curate"
	"execbench/results/table"
)

func newMergeCommand() *cobra.Command {
	var resultsPath string
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Combine results files and bring COMPARISON.md up to date",
		Long: `Add the records of each FILE (- is stdin) to the results file, without duplicates,
and bring the COMPARISON.md beside it up to date. Merging twice changes nothing.

Both sides of a git conflict are kept, in the records and in the table. If a file is
damaged in any other way, the line is named and nothing changes.`,
		Example: `  bench merge fleet/*.jsonl
  bench merge laptop.jsonl server.jsonl --results all/benchmark-results.jsonl
  bench merge benchmark-results.jsonl    # resolve a git conflict, or rebuild the table`,
		Args: usageArgs(cobra.MinimumNArgs(1)),
		RunE: func(cmd *cobra.Command, paths []string) error {
			collectSparingly()
			merged, err := curate.Merge(cmd.InOrStdin(), resultsPath, paths...)
			out := cmd.OutOrStdout()
			for _, note := range merged.Notes {
				fmt.Fprintln(out, display.Line(note))
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "%s holds %s: %s added, %s left out.\n", resultsPath, display.Count(merged.Records, "record"),
				display.Number(float64(merged.Added)), display.Count(merged.Duplicates, "duplicate"))
			if merged.TableChanged {
				fmt.Fprintf(out, "Updated %s.\n", table.Path(resultsPath))
			} else {
				fmt.Fprintf(out, "%s needs no change.\n", table.Path(resultsPath))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&resultsPath, "results", defaultResultsFile, "the `FILE` to merge into; COMPARISON.md lies beside it")
	return cmd
}

// collectSparingly suits a stream of records, which is nearly all garbage: the collector
// runs seldom while the heap is small, and often once a very large table has filled it.
func collectSparingly() {
	const percent, softLimit = 400, 175 << 20
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(softLimit)
	}
}
