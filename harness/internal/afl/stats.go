package afl

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Stats is what bench needs of a fuzzer_stats file.
type Stats struct {
	Execs, RunTime int64
	ExecsPerSec    float64
	// Crashes and Hangs count the distinct ones: afl-fuzz does not write the totals.
	Crashes, Hangs, Edges int64
	Version               Version
	// FinishedAnEntry says that it has been through some entry of its queue.
	FinishedAnEntry bool
}

// ParseStats reads a fuzzer_stats file that afl-fuzz wrote as it ended.
func ParseStats(text string) (Stats, error) {
	values := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		if key, value, ok := strings.Cut(line, ":"); ok {
			values[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	s := Stats{Version: Version(values["afl_version"])}
	for key, field := range map[string]*int64{"execs_done": &s.Execs, "run_time": &s.RunTime} {
		var err error
		if *field, err = strconv.ParseInt(values[key], 10, 64); err != nil || *field < 0 {
			return s, fmt.Errorf("fuzzer_stats has no usable %s: %q", key, values[key])
		}
	}
	var err error
	if s.ExecsPerSec, err = strconv.ParseFloat(values["execs_per_sec"], 64); err != nil || !(s.ExecsPerSec > 0) || math.IsInf(s.ExecsPerSec, 0) {
		return s, fmt.Errorf("fuzzer_stats has no usable execs_per_sec: %q", values["execs_per_sec"])
	}
	optional := func(keys ...string) int64 { // Before 4.00c, "saved" was "unique".
		for _, key := range keys {
			if n, err := strconv.ParseInt(values[key], 10, 64); err == nil && n >= 0 {
				return n
			}
		}
		return 0
	}
	s.Crashes, s.Hangs, s.Edges = optional("saved_crashes", "unique_crashes"), optional("saved_hangs", "unique_hangs"), optional("edges_found")
	s.FinishedAnEntry = optional("pending_total") < optional("corpus_count", "paths_total")
	return s, nil
}

// ExecsSoFar returns the exec count in the last whole line of a plot_data file, which
// afl-fuzz extends every few seconds.
func ExecsSoFar(plotData string) (int64, bool) {
	lines := strings.Split(plotData, "\n")
	if len(lines) < 3 {
		return 0, false
	}
	last := strings.Split(lines[len(lines)-2], ",")
	for column, name := range strings.Split(lines[0], ",") {
		if strings.TrimSpace(name) == "total_execs" && column < len(last) {
			execs, err := strconv.ParseInt(strings.TrimSpace(last[column]), 10, 64)
			return execs, err == nil
		}
	}
	return 0, false
}

// Version is an AFL++ version as fuzzer_stats gives it: "++4.04c".
type Version string

// atLeast takes a version that it cannot read for the newest.
func (v Version) atLeast(major, minor int) bool {
	var ownMajor, ownMinor int
	_, err := fmt.Sscanf(strings.TrimLeft(string(v), "+"), "%d.%d", &ownMajor, &ownMinor)
	return err != nil || ownMajor > major || ownMajor == major && ownMinor >= minor
}

// Deterministic names the stages that this version runs under -D.
func (v Version) Deterministic() string {
	if v.atLeast(4, 10) {
		return "reworked"
	}
	return "classic"
}

// HasFutex reports whether this version meets a persistent target on a futex where that can.
func (v Version) HasFutex() bool { return v.atLeast(5, 0) }
