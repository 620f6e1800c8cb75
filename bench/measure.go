package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"

	"github.com/spf13/cobra"

	"execbench/harness"
	"execbench/results"
	"execbench/results/report"
	"execbench/results/table"
)

func newMeasureCommand() *cobra.Command {
	var options measureOptions
	cmd := &cobra.Command{
		Use:   "bench [flags] [-- target arguments]",
		Short: "Measure how fast this machine fuzzes",
		Long: `Measure how many execs/s this machine gives, append the record to benchmark-results.jsonl
and put its row in COMPARISON.md.

Exit codes: 0 done; 1 could not do the job; 2 wrong usage; 3 a gate failed; 128 plus the
signal when interrupted.`,
		Example: `  bench                                     one fuzzer, then one on each CPU
  bench --mode multicore --fuzzers 8        eight fuzzers only
  bench --engine afl++                      the real afl-fuzz, as AFL++'s script runs it
  bench --target ./parser -i seeds -- @@    your own target`,
		Args: onlyTargetArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			return options.withSession(cmd, args, measure)
		},
	}
	cmd.Flags().StringSliceVarP(&options.plan.Modes, "mode", "m", nil, "`MODE`: singlecore or multicore; repeatable (default both)")
	cmd.Flags().VarP(countFlag(&options.plan.Fuzzers, harness.MaxFuzzers), "fuzzers", "f", "fuzzers in multicore mode (default the CPUs this process may use)")
	options.addFlags(cmd)
	completeWith(cmd, "mode", results.Singlecore, results.Multicore)
	return cmd
}

// job is a session with the places where its results go.
type job struct {
	*measureOptions
	cmd       *cobra.Command
	session   *harness.Session
	console   *console
	dashboard *report.Dashboard
}

// withSession checks everything that can be checked, then has work measure.
func (o *measureOptions) withSession(cmd *cobra.Command, targetArgs []string, work func(context.Context, *job) error) error {
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	j := &job{measureOptions: o, cmd: cmd, console: newConsole(cmd.OutOrStdout())}
	if o.asJSON {
		j.console = newConsole(cmd.ErrOrStderr())
	}
	defer j.console.clearBar()
	o.plan.TargetArgs, o.plan.Version, o.plan.CommandLine = targetArgs, version(), os.Args
	if err := o.plan.Check(); err != nil {
		return err
	}
	if o.plan.SnapshotInterval > 0 && o.plan.Keep == "" {
		return usageErrorf("--snapshot-interval needs --keep DIR")
	}
	if !o.noSave {
		if err := table.CheckWritable(o.resultsPath); err != nil {
			return fmt.Errorf("%w; use another --results, or --no-save", err)
		}
	}
	var err error
	if o.dashboard != "" {
		if j.dashboard, err = report.Listen(o.dashboard); err != nil {
			if _, refused := errors.AsType[*net.OpError](err); !refused {
				return usageErrorf("%w", err)
			}
			return fmt.Errorf("%w; use another --dashboard", err)
		}
		defer j.dashboard.Close() //nolint:errcheck // The results do not depend on it.
		j.console.note("Live page: " + j.dashboard.URL())
	}
	if j.session, err = harness.Open(ctx, o.plan, j.observer()); err != nil {
		return err
	}
	defer j.session.Close()
	return work(ctx, j)
}

func (j *job) observer() harness.Observer {
	observer := harness.Observer{
		Note: j.console.note,
		Progress: func(p harness.Progress) {
			if j.console.progress(p); j.dashboard != nil {
				j.dashboard.Update(report.Progress{
					Activity: describe(p.Activity), Done: p.Done, Execs: p.Execs, Elapsed: p.Elapsed,
					Events: p.Events, Crashes: p.Crashes, Hangs: p.Hangs,
				})
			}
		},
		RunDone: j.console.runDone,
		Finding: func(kind, path string) {
			if j.console.note(fmt.Sprintf("Saved a %s: %s", kind, path)); j.dashboard != nil {
				j.dashboard.AddFinding(kind, path)
			}
		},
	}
	if j.debug {
		observer.Debug = j.console.quote
	}
	return observer
}

func measure(ctx context.Context, j *job) error {
	record, err := j.session.Measure(ctx)
	if record == nil {
		return err
	}
	// Saving comes first: nothing that happens to the output may cost the measurement.
	notes, saveErr := j.save(record, table.Save)
	j.console.summary(record, j.plan.Precision)
	var printErr error
	if j.asJSON {
		printErr = printJSON(j.cmd.OutOrStdout(), record)
	}
	if !j.noSave && saveErr == nil {
		j.console.saved(j.resultsPath, "record "+record.ID, notes, err == nil && worthSubmitting(record))
	}
	return cmp.Or(errors.Join(err, j.rescue(record, saveErr, j.asJSON && printErr == nil)), printErr)
}

// save stores a record, unless that is not wanted.
func (j *job) save(record *results.Record, store func(string, *results.Record) ([]string, error)) ([]string, error) {
	if j.dashboard != nil {
		j.dashboard.AddRecord(record)
	}
	if j.noSave {
		return nil, nil
	}
	return store(j.resultsPath, record)
}

// rescue prints a record that could not be saved, unless it has been printed already.
func (j *job) rescue(record *results.Record, saveErr error, printed bool) error {
	if saveErr == nil || errors.Is(saveErr, table.ErrTableNotUpdated) {
		return saveErr
	}
	if j.console.clearBar(); !printed && printJSON(j.cmd.OutOrStdout(), record) != nil {
		_ = printJSON(j.cmd.ErrOrStderr(), record)
	}
	return fmt.Errorf("the record is not saved, so it is printed above; bench merge can add it later: %w", saveErr)
}
