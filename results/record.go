package results

import "execbench/internal/machine"

// Schema is the record format that this release writes.
const Schema = 1

// Engines: who drives the target.
const (
	EngineBuiltin = "builtin"
	EngineAFL     = "afl++"
)

// Modes: one fuzzer, or several at once.
const (
	Singlecore = "singlecore"
	Multicore  = "multicore"
)

// Handoffs: how an input reaches the target.
const (
	HandoffFutex  = "futex"
	HandoffSignal = "signal"
	HandoffBatch  = "batch"
	HandoffFork   = "fork"
)

// The two targets that AFL++'s script has too.
const (
	TargetPersistent = "test-instr-persist-shmem"
	TargetFork       = "test-instr"
)

// Workloads of AFL++'s script. Its own records name none, so they are given these.
const (
	// WorkloadAFLScript is a timed run of afl-fuzz on the script's seed.
	WorkloadAFLScript = "afl-script"
	// WorkloadAFLOneRound is one deterministic round on the same seed.
	WorkloadAFLOneRound = "afl-script-one-round"
)

// Reasons why a measurement has no more runs.
const (
	EndedByRuns      = "runs"
	EndedByPrecision = "precision"
	EndedByMaxTime   = "max_time"
	EndedByInterrupt = "interrupt"
	EndedByCrash     = "crash"
	EndedByFailure   = "failure"
)

type (
	// Hardware identifies the CPU and what surrounds it.
	Hardware = machine.Hardware
	// CoreKind is one class of core in a machine.
	CoreKind = machine.CoreKind
	// System holds the software settings that move scores.
	System = machine.System
)

// Record is one line of a results file. A record of AFL++'s script has Schema 0.
type Record struct {
	Schema    int      `json:"schema"`
	ID        string   `json:"id"`
	Timestamp string   `json:"timestamp"` // RFC 3339, UTC
	Config    Config   `json:"config"`
	Hardware  Hardware `json:"hardware"`
	System    System   `json:"system"`
	// Targets maps a target's name, then a mode, to the measurement.
	Targets map[string]map[string]*Measurement `json:"targets"`
	// Origin is set by Read.
	Origin Origin `json:"-"`
}

// Config says how a record was made.
type Config struct {
	AFLPersistentConfig bool     `json:"afl_persistent_config"`
	AFLSystemConfig     bool     `json:"afl_system_config"`
	AFLVersion          string   `json:"afl_version"`
	Comment             string   `json:"comment"`
	Compiler            string   `json:"compiler"`
	TargetArch          string   `json:"target_arch"`
	Engine              string   `json:"engine"`
	BenchVersion        string   `json:"bench_version"`
	Label               string   `json:"label"`
	PriceUSDPerHour     *float64 `json:"price_usd_per_hour"`
	// Exactly one of DurationSeconds and Passes bounds each run.
	DurationSeconds *float64 `json:"duration_seconds"`
	Passes          *int     `json:"passes"`
	// AFLDeterministic says what afl-fuzz's -D gave: "classic" or "reworked" stages.
	AFLDeterministic string `json:"afl_deterministic,omitempty"`
	// AFLSync says how afl-fuzz met its target: "pipes" or "futex".
	AFLSync string `json:"afl_sync,omitempty"`
	// Sweep is shared by the records that are the points of one sweep.
	Sweep string `json:"sweep,omitempty"`
}

// Measurement is the runs of one target in one mode.
type Measurement struct {
	// ExecsPerSec is the mean of the runs' rates, to two decimals.
	ExecsPerSec float64 `json:"execs_per_sec"`
	ExecsTotal  int64   `json:"execs_total"`
	FuzzersUsed int     `json:"fuzzers_used"`
	Handoff     string  `json:"handoff"`
	Workload    string  `json:"workload"`
	Runs        []Run   `json:"runs"`
	// Paths counts execs per path of a built-in uniform target and sums to ExecsTotal.
	Paths    []int64   `json:"paths,omitempty"`
	Warnings []Warning `json:"warnings"`
	// CPUs are those that the fuzzers were pinned to, in order of placement.
	CPUs    []int  `json:"cpus,omitempty"`
	EndedBy string `json:"ended_by,omitempty"`
	// Drift is the fitted change of the rate from the first run to the last, as a fraction of the mean.
	Drift *float64 `json:"drift,omitempty"`
	// Crashes, Hangs and Edges are counted for users' targets.
	Crashes *int64 `json:"crashes,omitempty"`
	Hangs   *int64 `json:"hangs,omitempty"`
	Edges   *int   `json:"edges,omitempty"`
	// Events counts, for each event of a Go target, the execs in which it occurred.
	Events map[string]int64 `json:"events,omitempty"`
}

// Run is one timed window.
type Run struct {
	Execs   int64   `json:"execs"`
	Seconds float64 `json:"seconds"`
	// CPUSeconds is the CPU time that each fuzzer and its target were given.
	CPUSeconds []float64 `json:"cpu_seconds,omitempty"`
	// LostShare is the fraction of the fuzzers' CPUs that went to something else.
	LostShare        *float64 `json:"lost_share"`
	StealSeconds     *float64 `json:"steal_seconds"`
	ThrottledSeconds *float64 `json:"throttled_seconds"`
	// MHz is the mean clock of the fuzzers' CPUs under load.
	MHz *float64 `json:"mhz"`
}

// Rate is the run's score in execs per second.
func (r Run) Rate() float64 { return float64(r.Execs) / r.Seconds }
