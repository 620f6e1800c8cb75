package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"execbench/internal/atomicfile"
	"execbench/internal/display"
	"execbench/results"
	"execbench/results/report"
)

func newReportCommand() *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:   "report [FILE...]",
		Short: "Write results as one HTML page that works offline",
		Long: `Write results, bench's or AFL++'s, as one HTML page that works offline: machines ranked
within each series, scaling curves, the effect of tuning, execs per dollar, warnings, and a
table that can be sorted and filtered.

Without FILE it reads ./` + defaultResultsFile + `; "-" is standard input.`,
		Example: `  bench report
  bench report -o team.html ours.jsonl theirs.jsonl
  jq -c 'select(.config.label == "nightly")' benchmark-results.jsonl | bench report -o nightly.html -`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if len(files) == 0 {
				files = []string{defaultResultsFile}
			}
			return writeReport(cmd, files, output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "benchmark-report.html", "write the page to `FILE`; \"-\" is standard output")
	return cmd
}

func writeReport(cmd *cobra.Command, files []string, output string) error {
	if err := checkOutput(cmd, files, output); err != nil {
		return err
	}
	records, err := results.Load(cmd.InOrStdin(), files...)
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return report.Write(w, records) }
	if output == "-" {
		err = write(cmd.OutOrStdout())
	} else if err = atomicfile.Write(output, write); err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "Wrote %s from %s.\n", output, display.Count(len(records), "record"))
	}
	if errors.Is(err, report.ErrNoMeasurements) {
		return fmt.Errorf("%s: %w; run bench to make some", strings.Join(files, ", "), err)
	}
	return err
}
