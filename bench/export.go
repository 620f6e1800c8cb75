package main

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"execbench/internal/atomicfile"
	"execbench/internal/display"
	"execbench/results"
	"execbench/results/export"
)

func newExportCommand() *cobra.Command {
	var formatName, output string
	var names []string
	for _, format := range export.Formats() {
		names = append(names, string(format))
	}
	cmd := &cobra.Command{
		Use:   "export --format " + strings.Join(names, "|") + " [-o OUT] [FILE...]",
		Short: "Write results in a format that other programs read",
		Long: `Write the records of each FILE (default ./` + defaultResultsFile + `; "-" is stdin) as:

  csv, parquet, arrow   flat, typed rows, one per measurement
  markdown              the comparison tables
  benchfmt              Go's benchmark format, a line per run, for benchstat

A damaged record is reported and left out; the rest is written, and the exit code is 1.`,
		Example: `  bench export --format csv > results.csv
  bench export --format parquet -o results.parquet mine.jsonl theirs.jsonl
  bench export --format benchfmt | benchstat -col label -`,
		RunE: func(cmd *cobra.Command, files []string) error {
			if formatName == "" {
				return usageErrorf("--format is needed: one of %s", strings.Join(names, ", "))
			}
			if !slices.Contains(names, formatName) {
				return usageErrorf("--format takes one of %s, not %q", strings.Join(names, ", "), formatName)
			}
			if len(files) == 0 {
				files = []string{defaultResultsFile}
			}
			return exportFiles(cmd, export.Format(formatName), files, output)
		},
	}
	cmd.Flags().StringVar(&formatName, "format", "", "the `FORMAT` to write: "+strings.Join(names, ", "))
	cmd.Flags().StringVarP(&output, "output", "o", "-", "write to the file `OUT`; \"-\" is stdout")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func exportFiles(cmd *cobra.Command, format export.Format, files []string, output string) error {
	stdout, isFile := cmd.OutOrStdout().(*os.File)
	if output == "-" && isFile && format.Binary() && term.IsTerminal(int(stdout.Fd())) {
		return usageErrorf("%s is a binary format and stdout is a terminal; give -o FILE or use a pipe", format)
	}
	if err := checkOutput(cmd, files, output); err != nil {
		return err
	}
	damaged := 0
	records := skipDamaged(results.ReadFiles(cmd.InOrStdin(), files...), func(err error) {
		damaged++
		printLines(cmd.ErrOrStderr(), "bench: "+err.Error())
	})
	write := func(w io.Writer) error { return export.Write(w, format, records) }
	var err error
	if output == "-" {
		err = write(cmd.OutOrStdout())
	} else {
		err = atomicfile.Write(output, write)
	}
	if err == nil && damaged > 0 {
		return fmt.Errorf("the export is incomplete: %s left out", display.Count(damaged, "damaged record"))
	}
	return err
}

// skipDamaged hands damaged records to report. If nothing else is found it ends in an error,
// so that the wrong kind of file does not replace an earlier export with an empty one.
func skipDamaged(records iter.Seq2[*results.Record, error], report func(error)) iter.Seq2[*results.Record, error] {
	return func(yield func(*results.Record, error) bool) {
		var anyDamaged, anyWhole bool
		for record, err := range records {
			if _, damaged := errors.AsType[*results.DamageError](err); damaged {
				anyDamaged = true
				report(err)
				continue
			}
			if anyWhole = true; !yield(record, err) {
				return
			}
		}
		if anyDamaged && !anyWhole {
			yield(nil, errors.New("found no whole record to export"))
		}
	}
}
