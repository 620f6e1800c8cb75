package harness

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"execbench/results"
)

// Limits of a plan.
const (
	MaxFuzzers = 4096
	MaxRuns    = 1000
)

const (
	defaultRuns             = 3
	defaultDuration         = 3 * time.Second
	defaultAFLDuration      = 10 * time.Second
	defaultMaxTime          = 5 * time.Minute
	defaultExecTimeout      = time.Second
	defaultSnapshotInterval = time.Minute
)

// Plan says what to measure. A zero field takes its default; the command's flags have the same meanings.
type Plan struct {
	Engine  string `json:"engine"`
	Handoff string `json:"handoff"`
	// Targets are names of built-in targets, or paths.
	Targets []string `json:"targets"`
	TargetOptions

	Modes   []string `json:"modes"`
	Fuzzers int      `json:"fuzzers"`
	CPUs    []int    `json:"cpus"`

	Runs     int           `json:"runs"`
	Duration time.Duration `json:"duration_ns"`
	Passes   int           `json:"passes"`
	// Precision, in percent, adds runs until each interval is that narrow or MaxTime is up.
	Precision float64       `json:"precision"`
	MaxTime   time.Duration `json:"max_time_ns"`

	Seeds       string `json:"seeds"`
	StopOnCrash bool   `json:"stop_on_crash"`
	// Keep is a folder for each run's raw data.
	Keep             string        `json:"keep"`
	SnapshotInterval time.Duration `json:"snapshot_interval_ns"`

	// The rest only describes the record.
	Label   string  `json:"label"`
	Comment string  `json:"comment"`
	CPUName string  `json:"cpu"`
	MHz     float64 `json:"mhz"`
	Price   float64 `json:"price"`
	Version string  `json:"bench_version"`
	// CommandLine goes into the kept data alone.
	CommandLine []string `json:"command_line"`
}

// TargetOptions says how to build and run a user's target.
type TargetOptions struct {
	TargetArgs  []string      `json:"target_args"`
	BuildFlags  []string      `json:"build_flags"`
	ExecTimeout time.Duration `json:"exec_timeout_ns"`
	// Findings replaces the folder beside the target.
	Findings string `json:"findings"`
	// BaseDir is where temporary files go.
	BaseDir string `json:"basedir"`
}

// UsageError says that a plan asks for something that cannot be.
type UsageError struct{ error }

func usagef(format string, args ...any) error { return UsageError{fmt.Errorf(format, args...)} }

// ErrFinding ends a plan with StopOnCrash.
var ErrFinding = errors.New("stopped at the first finding")

// Check reports what is wrong with the plan itself, whatever the machine and the targets.
func (p Plan) Check() error { return p.complete() }

// complete fills in the defaults that do not depend on the machine, and checks the plan.
func (p *Plan) complete() error {
	p.Engine = cmp.Or(p.Engine, results.EngineBuiltin)
	p.Runs = cmp.Or(p.Runs, defaultRuns)
	p.SnapshotInterval = cmp.Or(p.SnapshotInterval, defaultSnapshotInterval)
	p.Targets = distinct(p.Targets, results.TargetPersistent)
	p.Modes = distinct(p.Modes, results.Singlecore, results.Multicore)
	if p.Precision > 0 {
		p.MaxTime = cmp.Or(p.MaxTime, defaultMaxTime)
	}
	afl := p.Engine == results.EngineAFL
	if p.Passes == 0 && afl {
		p.Duration = cmp.Or(p.Duration, defaultAFLDuration)
	} else if p.Passes == 0 {
		p.Duration = cmp.Or(p.Duration, defaultDuration)
	}
	for _, mode := range p.Modes {
		if mode != results.Singlecore && mode != results.Multicore {
			return usagef("--mode must be singlecore or multicore, not %q", mode)
		}
	}
	switch {
	case !afl && p.Engine != results.EngineBuiltin:
		return usagef("--engine must be builtin or afl++, not %q", p.Engine)
	case !slices.Contains([]string{"", results.HandoffFutex, results.HandoffSignal, results.HandoffBatch, results.HandoffFork}, p.Handoff):
		return usagef("--handoff must be futex, signal or batch, not %q", p.Handoff)
	case p.Fuzzers < 0 || p.Fuzzers > MaxFuzzers:
		return usagef("--fuzzers must be from 1 to the limit of %d, not %d", MaxFuzzers, p.Fuzzers)
	case p.Runs < 0 || p.Runs > MaxRuns:
		return usagef("--runs must be from 1 to the limit of %d, not %d", MaxRuns, p.Runs)
	case p.Duration < 0 || p.Passes < 0 || p.MaxTime < 0 || p.ExecTimeout < 0 || p.SnapshotInterval < 0:
		return usagef("times and passes must be positive")
	case !amount(p.Precision) || !amount(p.MHz) || !amount(p.Price):
		return usagef("--precision, --mhz and --price must be positive numbers")
	case p.Duration > 0 && p.Passes > 0:
		return usagef("--duration and --passes exclude each other")
	case afl && p.Passes > 1:
		return usagef("afl-fuzz can stop after one round only: use --passes 1 or --duration")
	case afl && p.Duration%time.Second != 0:
		return usagef("afl-fuzz counts whole seconds: --duration cannot be %v", p.Duration)
	}
	return nil
}

func amount(x float64) bool { return x >= 0 && !math.IsInf(x, 0) }

// distinct returns the first mention of each value, or the fallback if there are none.
func distinct(values []string, fallback ...string) []string {
	var kept []string
	for _, value := range values {
		if !slices.Contains(kept, value) {
			kept = append(kept, value)
		}
	}
	if kept == nil {
		return fallback
	}
	return kept
}
