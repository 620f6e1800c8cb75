package main

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"execbench/harness"
	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
	"execbench/results/table"
)

func newSweepCommand() *cobra.Command {
	var options measureOptions
	var points []int
	var from []string
	cmd := &cobra.Command{
		Use:   "sweep [flags] [-- target arguments]",
		Short: "Find how many fuzzers this machine should run",
		Long: `Measure throughput against the number of fuzzers, name the peak, and recommend the fewest
fuzzers within 5% of it. Each point is saved as a record; the recommended one gets a row in COMPARISON.md.`,
		Example: `  bench sweep                                  at most 16 points of its own choosing
  bench sweep -f 1,2,4-8 --price 0.35
  bench sweep --from benchmark-results.jsonl   analyse stored records, AFL++'s too`,
		Args: onlyTargetArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(from) > 0 {
				if err := refuseMeasuringFlags(cmd); err != nil {
					return err
				}
				return analyseStoredCurves(cmd, from, options.asJSON)
			}
			if len(points) > 0 && (slices.Min(points) < 1 || slices.Max(points) > harness.MaxFuzzers) {
				return usageErrorf("--fuzzers must be from 1 to the limit of %d", harness.MaxFuzzers)
			}
			return options.withSession(cmd, args, func(ctx context.Context, j *job) error { return sweep(ctx, j, points) })
		},
	}
	cmd.Flags().VarP(listFlag(&points), "fuzzers", "f", "numbers of fuzzers to measure, such as 1,2,4-8 (default chosen as it goes)")
	cmd.Flags().StringArrayVar(&from, "from", nil, "analyse the records in `FILE` and measure nothing; repeatable")
	options.addFlags(cmd)
	return cmd
}

func refuseMeasuringFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if !slices.Contains([]string{"from", "json", "no-save"}, flag.Name) {
			err = usageErrorf("--from measures nothing, so --%s has no meaning with it", flag.Name)
		}
	})
	return err
}

func sweep(ctx context.Context, j *job, points []int) error {
	var records []*results.Record
	err := j.session.Sweep(ctx, points, func(record *results.Record) error {
		_, err := j.save(record, func(path string, record *results.Record) ([]string, error) { return nil, results.Append(path, record) })
		if err == nil {
			records = append(records, record)
		}
		return j.rescue(record, err, false)
	})
	if len(records) == 0 {
		return err
	}
	curves := stats.Curves(records)
	var notes []string
	for _, curve := range curves {
		// An unfinished sweep has no recommendation to stand by.
		if recommended := curve.Recommended(); recommended != nil && err == nil && !j.noSave {
			var more []string
			more, err = table.Update(j.resultsPath, recommended.Record)
			notes = append(notes, more...)
		}
	}
	j.console.printf("")
	_ = printCurves(j.console.out, curves)
	for _, record := range records {
		score := record.Scores()[0]
		j.console.details(display.Line(score.Series.Target)+" with "+display.Count(score.FuzzersUsed, "fuzzer"), score, j.plan.Precision)
	}
	if !j.noSave {
		j.console.saved(j.resultsPath, "the sweep's "+display.Count(len(records), "record"), notes, err == nil && worthSubmitting(records...))
	}
	if j.asJSON {
		return errors.Join(err, printJSON(j.cmd.OutOrStdout(), curves))
	}
	return err
}
