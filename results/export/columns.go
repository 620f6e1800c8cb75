package export

import (
	"strings"
	"time"

	"execbench/results"
	"execbench/results/stats"
)

type kind int

const (
	kindText kind = iota
	kindInteger
	kindReal
	kindBoolean
	kindTime
)

// cell is one value. Its column's kind says which field holds it; the zero cell is null.
type cell struct {
	known   bool
	text    string
	integer int64 // also a time, in microseconds since 1970, and a boolean, as 0 or 1
	real    float64
}

// row is what the cells of one measurement are drawn from.
type row struct {
	results.Score
	config   *results.Config
	hardware *results.Hardware
	system   *results.System
	summary  stats.Summary
}

func newRow(s results.Score) *row {
	return &row{s, &s.Record.Config, &s.Record.Hardware, &s.Record.System, stats.Summarize(s.Measurement)}
}

type column struct {
	name string
	kind kind
	cell func(*row) cell
}

// columns defines the flat formats. Scripts depend on the names: add to them, never rename.
func columns() []column {
	return []column{
		{"id", kindText, func(r *row) cell { return text(r.Record.ID) }},
		{"timestamp", kindTime, func(r *row) cell { return instant(r.Record.Timestamp) }},
		{"label", kindText, func(r *row) cell { return text(r.config.Label) }},
		{"cpu_model", kindText, func(r *row) cell { return text(r.hardware.CPUModel) }},
		{"engine", kindText, func(r *row) cell { return text(r.Series.Engine) }},
		{"target", kindText, func(r *row) cell { return text(r.Series.Target) }},
		{"mode", kindText, func(r *row) cell { return text(r.Mode) }},
		{"handoff", kindText, func(r *row) cell { return text(r.Handoff) }},
		{"workload", kindText, func(r *row) cell { return text(r.Workload) }},
		{"fuzzers_used", kindInteger, func(r *row) cell { return count(r.FuzzersUsed) }},
		{"execs_per_sec", kindReal, func(r *row) cell { return number(r.ExecsPerSec) }},
		{"execs_total", kindInteger, func(r *row) cell { return integer(r.ExecsTotal) }},
		{"runs", kindInteger, func(r *row) cell { return count(len(r.Runs)) }},
		{"ci95_low", kindReal, func(r *row) cell { return optional(r.summary.Low, number) }},
		{"ci95_high", kindReal, func(r *row) cell { return optional(r.summary.High, number) }},
		{"drift", kindReal, func(r *row) cell { return optional(r.Drift, number) }},
		{"ended_by", kindText, func(r *row) cell { return text(r.EndedBy) }},
		{"disturbed", kindBoolean, disturbed},
		{"warnings", kindText, func(r *row) cell { return text(warningCodes(r.Warnings)) }},
		{"warning_messages", kindText, warningMessages},
		{"price_usd_per_hour", kindReal, func(r *row) cell { return optional(r.config.PriceUSDPerHour, number) }},
		{"execs_per_dollar", kindReal, execsPerDollar},
		{"crashes", kindInteger, func(r *row) cell { return optional(r.Crashes, integer) }},
		{"hangs", kindInteger, func(r *row) cell { return optional(r.Hangs, integer) }},
		{"edges", kindInteger, func(r *row) cell { return optional(r.Edges, integer) }},

		{"cpu_fastest_core_mhz", kindReal, func(r *row) cell { return optional(r.hardware.MaxMHz, number) }},
		{"cpu_threads", kindInteger, func(r *row) cell { return count(r.hardware.Threads) }},
		{"cpu_cores", kindInteger, func(r *row) cell { return optional(r.hardware.Cores, count) }},
		{"cpu_sockets", kindInteger, func(r *row) cell { return optional(r.hardware.Sockets, count) }},
		{"numa_nodes", kindInteger, func(r *row) cell { return optional(r.hardware.NUMANodes, count) }},
		{"cpus_usable", kindInteger, func(r *row) cell { return optional(r.hardware.UsableCPUs, count) }},
		{"memory_bytes", kindInteger, func(r *row) cell { return optional(r.hardware.MemoryBytes, integer) }},
		{"hypervisor", kindText, func(r *row) cell { return optional(r.hardware.Hypervisor, text) }},
		{"instance_type", kindText, func(r *row) cell { return optional(r.hardware.InstanceType, text) }},

		{"kernel", kindText, func(r *row) cell { return optional(r.system.Kernel, text) }},
		{"container", kindText, func(r *row) cell { return optional(r.system.Container, text) }},
		{"governor", kindText, func(r *row) cell { return optional(r.system.Governor, text) }},
		{"cpu_quota", kindReal, func(r *row) cell { return optional(r.system.CPUQuota, number) }},
		{"mitigations", kindText, func(r *row) cell { return optional(r.system.Mitigations, text) }},

		{"afl_persistent_config", kindBoolean, func(r *row) cell { return boolean(r.config.AFLPersistentConfig) }},
		{"afl_system_config", kindBoolean, func(r *row) cell { return boolean(r.config.AFLSystemConfig) }},
		{"afl_version", kindText, func(r *row) cell { return text(r.config.AFLVersion) }},
		{"afl_deterministic", kindText, func(r *row) cell { return text(r.config.AFLDeterministic) }},
		{"afl_sync", kindText, func(r *row) cell { return text(r.config.AFLSync) }},
		{"compiler", kindText, func(r *row) cell { return text(r.config.Compiler) }},
		{"target_arch", kindText, func(r *row) cell { return text(r.config.TargetArch) }},
		{"bench_version", kindText, func(r *row) cell { return text(r.config.BenchVersion) }},
		{"duration_seconds", kindReal, func(r *row) cell { return optional(r.config.DurationSeconds, number) }},
		{"passes", kindInteger, func(r *row) cell { return optional(r.config.Passes, count) }},
		{"sweep", kindText, func(r *row) cell { return text(r.config.Sweep) }},
		{"comment", kindText, func(r *row) cell { return text(r.config.Comment) }},
		{"schema", kindInteger, func(r *row) cell { return count(r.Record.Schema) }},
	}
}

func text(s string) cell    { return cell{known: s != "", text: s} }
func number(x float64) cell { return cell{known: true, real: x} }

func integer[T int | int64](n T) cell { return cell{known: true, integer: int64(n)} }

// count is for numbers of which 0 can only mean unknown.
func count(n int) cell { return cell{known: n != 0, integer: int64(n)} }

func boolean(b bool) cell {
	if b {
		return integer(1)
	}
	return integer(0)
}

func instant(rfc3339 string) cell {
	t, err := time.Parse(time.RFC3339, rfc3339)
	return cell{known: err == nil, integer: t.UnixMicro()}
}

func optional[T any](value *T, convert func(T) cell) cell {
	if value == nil {
		return cell{}
	}
	return convert(*value)
}

// disturbed is null for AFL++'s records, unless they carry a warning: its script does not look.
func disturbed(r *row) cell {
	if r.Record.Schema == 0 && !r.Disturbed() {
		return cell{}
	}
	return boolean(r.Disturbed())
}

func execsPerDollar(r *row) cell {
	execs, ok := r.config.ExecsPerDollar(r.ExecsPerSec)
	return cell{known: ok, real: execs}
}

func warningCodes(warnings []results.Warning) string {
	codes := make([]string, len(warnings))
	for i, warning := range warnings {
		codes[i] = warning.Code
	}
	return strings.Join(codes, " ")
}

func warningMessages(r *row) cell {
	messages := make([]string, len(r.Warnings))
	for i, warning := range r.Warnings {
		messages[i] = warning.Message
	}
	return text(strings.Join(messages, " | "))
}
