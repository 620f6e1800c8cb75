package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"execbench/harness"
	"execbench/internal/machine"
	"execbench/results"
	"execbench/target/builtin"
)

// parsed is a flag whose value is checked as it is set, so that its zero means "not given".
type parsed[T any] struct {
	value *T
	kind  string
	parse func(string) (T, error)
}

func (p parsed[T]) Type() string   { return p.kind }
func (p parsed[T]) String() string { return "" }

func (p parsed[T]) Set(text string) (err error) {
	*p.value, err = p.parse(strings.TrimSpace(text))
	return err
}

func countFlag(value *int, limit int) parsed[int] {
	return parsed[int]{value, "N", func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < 1 || n > limit {
			return 0, fmt.Errorf("must be a whole number from 1 to the limit of %d", limit)
		}
		return n, nil
	}}
}

// amountFlag takes a positive number, with or without its unit.
func amountFlag(value *float64, kind, unit string) parsed[float64] {
	return parsed[float64]{value, kind, func(text string) (float64, error) {
		x, err := strconv.ParseFloat(strings.TrimSuffix(strings.TrimPrefix(text, unit), unit), 64)
		if err != nil || !(x > 0) || math.IsInf(x, 0) {
			return 0, errors.New("must be a positive number")
		}
		return x, nil
	}}
}

// timeFlag takes a bare number for seconds.
func timeFlag(value *time.Duration) parsed[time.Duration] {
	const longest = 30 * 24 * time.Hour
	return parsed[time.Duration]{value, "D", func(text string) (time.Duration, error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		d, err := time.ParseDuration(text)
		if err != nil || d < time.Millisecond || d > longest {
			return 0, errors.New("must be a time from 1ms to 720h, such as 500ms, 3s or 2m")
		}
		return d, nil
	}}
}

// textFlag takes text that goes into the record.
func textFlag(value *string, kind string) parsed[string] {
	const longest = 4096
	return parsed[string]{value, kind, func(text string) (string, error) {
		if len(text) > longest {
			return "", fmt.Errorf("is over the limit of %d bytes", longest)
		}
		return strings.ToValidUTF8(text, "?"), nil
	}}
}

func listFlag(value *[]int) parsed[[]int] {
	return parsed[[]int]{value, "LIST", func(text string) ([]int, error) {
		list, err := machine.ParseCPUList(text)
		if err != nil || len(list) == 0 {
			return nil, errors.New("must be a list of numbers and ranges, such as 1,2,4-8")
		}
		return list, nil
	}}
}

// measureOptions are the flags that measuring and sweeping share.
type measureOptions struct {
	plan                  harness.Plan
	resultsPath           string
	noSave, asJSON, debug bool
	dashboard             string
}

func (o *measureOptions) addFlags(cmd *cobra.Command) {
	flags, plan := cmd.Flags(), &o.plan
	flags.VarP(countFlag(&plan.Runs, harness.MaxRuns), "runs", "r", "runs to average (default 3)")
	flags.Var(timeFlag(&plan.Duration), "duration", "time of each run (default 3s; 10s with --engine afl++)")
	flags.Var(countFlag(&plan.Passes, math.MaxInt32), "passes", "passes over the inputs in each run, in place of a duration")
	flags.Var(amountFlag(&plan.Precision, "PERCENT", "%"), "precision", "add runs until each 95% interval is this narrow")
	flags.Var(timeFlag(&plan.MaxTime), "max-time", "start no round of runs that would end after this (default 5m with --precision)")
	flags.StringArrayVarP(&plan.Targets, "target", "t", nil, "`NAME|PATH` of a target; repeatable: "+
		strings.Join(builtin.Names(), ", ")+", a program, or a .c or .cc file (default the first)")
	flags.StringVar(&plan.Engine, "engine", results.EngineBuiltin, "`ENGINE` that drives: builtin or afl++")
	flags.StringVar(&plan.Handoff, "handoff", "", "`HANDOFF` of inputs to a persistent target: futex, signal or batch (default the first that fits)")
	flags.Var(listFlag(&plan.CPUs), "cpus", "CPUs to pin the fuzzers to, in order, such as 0-3,8")

	flags.StringVarP(&plan.Seeds, "seeds", "i", "", "`DIR` of seeds for your target (default one built-in seed)")
	addTargetFlags(cmd, &plan.TargetOptions)
	flags.BoolVar(&plan.StopOnCrash, "stop-on-crash", false, "end at the first crash or hang, with exit code 3")

	flags.Var(textFlag(&plan.Label, "TEXT"), "label", "name for this set-up, for the table and bench compare")
	flags.VarP(textFlag(&plan.Comment, "TEXT"), "comment", "c", "comment for the record")
	flags.Var(textFlag(&plan.CPUName, "NAME"), "cpu", "CPU name to record in place of the detected one")
	flags.Var(amountFlag(&plan.MHz, "N", "MHz"), "mhz", "clock to record in place of the detected one")
	flags.Var(amountFlag(&plan.Price, "USD_PER_HOUR", "$"), "price", "price of this machine, to show execs per dollar")

	flags.StringVar(&o.resultsPath, "results", defaultResultsFile, "`FILE` to append to; COMPARISON.md lies beside it")
	flags.BoolVar(&o.noSave, "no-save", false, "write neither file")
	flags.BoolVar(&o.asJSON, "json", false, "print the result as JSON on stdout, and all else on stderr")
	flags.StringVar(&plan.Keep, "keep", "", "`DIR` for each run's raw data, in FuzzBench's layout")
	flags.Var(timeFlag(&plan.SnapshotInterval), "snapshot-interval", "time between the snapshots of --keep (default 1m)")
	flags.StringVar(&o.dashboard, "dashboard", "", "serve a live page at `ADDR`, such as 127.0.0.1:8080")
	flags.BoolVarP(&o.debug, "debug", "d", false, "show each command and its output")
	flags.SortFlags = false

	completeWith(cmd, "engine", results.EngineBuiltin, results.EngineAFL)
	completeWith(cmd, "handoff", results.HandoffFutex, results.HandoffSignal, results.HandoffBatch)
	_ = cmd.RegisterFlagCompletionFunc("target", cobra.FixedCompletions(builtin.Names(), cobra.ShellCompDirectiveDefault))
}

func addTargetFlags(cmd *cobra.Command, options *harness.TargetOptions) {
	flags := cmd.Flags()
	flags.Var(parsed[[]string]{&options.BuildFlags, "FLAGS", func(text string) ([]string, error) {
		return append(options.BuildFlags, strings.Fields(text)...), nil
	}}, "build-flags", "more arguments for afl-cc, such as -lexpat; split at spaces")
	flags.Var(timeFlag(&options.ExecTimeout), "exec-timeout", "time after which an exec of your target is a hang (default 1s; afl-fuzz chooses its own)")
	flags.StringVar(&options.Findings, "findings", "", "`DIR` of crashes and hangs (default <target>_inputs beside the target)")
	flags.StringVarP(&options.BaseDir, "basedir", "b", "", "`DIR` for temporary files (default the system's)")
}

func completeWith(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

// splitAtDash separates a command's own arguments from the target's, which follow "--".
func splitAtDash(cmd *cobra.Command, args []string) (own, target []string) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		return args[:dash], args[dash:]
	}
	return args, nil
}

// onlyTargetArgs is for a command that has no arguments of its own.
func onlyTargetArgs(cmd *cobra.Command, args []string) error {
	own, _ := splitAtDash(cmd, args)
	if len(own) == 0 {
		return nil
	}
	cmd.SuggestionsMinimumDistance = 2
	if similar := cmd.SuggestionsFor(own[0]); len(similar) > 0 {
		return usageErrorf("unknown command %q; did you mean %s?", own[0], similar[0])
	}
	return usageErrorf("unknown command or argument %q; a target's arguments go after --; see %s --help", own[0], cmd.CommandPath())
}
