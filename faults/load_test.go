//go:build linux

package faults

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"execbench/results"
)

func loadFaults() []fault {
	return []fault{
		{kind: "16 fuzzers on one CPU", setups: plainSetups, run: func(b *sandbox) outcome { return crowd(b, 16, 1) }},
		{kind: "256 fuzzers on two CPUs", pace: alone, fullOnly: true, run: func(b *sandbox) outcome { return crowd(b, 256, 2) },
			setups: setupsNamed("futex", "signal", "batch", "fork", "go-futex", "c-signal", "afl-signal")},
		{kind: "too many fuzzers", setups: plainSetups, run: func(b *sandbox) outcome {
			return b.measure("--fuzzers", "4097").verifyRefusal(2, `^bench: .*limit of 4096.*\n$`)
		}},
		{kind: "5-minute run", pace: together, fullOnly: true, setups: setupsNamed("futex", "afl-signal"), run: runLong},
		{kind: "5-minute run", variant: "with crashes", pace: together, fullOnly: true, setups: setupsNamed("c-signal"),
			run: func(b *sandbox) outcome {
				b.env = []string{"DO=crash"}
				return runLong(b)
			}},
	}
}

func crowd(b *sandbox, fuzzers, mostCPUs int) outcome {
	cpus := b.usableCPUs()
	cpus = cpus[:min(len(cpus), mostCPUs)]
	r := b.start("--fuzzers", strconv.Itoa(fuzzers), "--duration", "1s", "--cpus", strings.ReplaceAll(strings.Trim(fmt.Sprint(cpus), "[]"), " ", ","))
	result := r.verifyWhole()
	m, warning := b.stored(), results.WarnOversubscribed
	if b.underAFL() {
		warning = results.WarnInflated
	}
	if m.FuzzersUsed != fuzzers || !m.HasWarning(warning) {
		b.Errorf("%d fuzzers, with the warnings %v", m.FuzzersUsed, m.Warnings)
	}
	var busy float64
	for _, seconds := range m.Runs[0].CPUSeconds {
		busy += seconds
	}
	// Reading the clocks of so many takes a while, which the factor allows for.
	if room := 1.2 * m.Runs[0].Seconds * float64(len(cpus)); !b.underAFL() && (busy > room || m.Runs[0].Seconds < 1) {
		b.Errorf("the fuzzers had %.2f s of CPU time in a window of %.2f s", busy, m.Runs[0].Seconds)
	}
	return result
}

// runLong compares the most memory in the second minute with the most in the fifth.
func runLong(b *sandbox) outcome {
	// A Go process first collects its garbage at 4 MB, and two of them make a little while they watch.
	const minutes, toleranceKB = 5, 6 << 10
	r := b.start("--duration", fmt.Sprint(minutes, "m"))
	r.awaitFuzzing()
	var peaks [minutes]int
	for start := time.Now(); time.Since(start) < minutes*time.Minute-time.Second; time.Sleep(time.Second) {
		minute := min(int(time.Since(start).Minutes()), minutes-1)
		peaks[minute] = max(peaks[minute], privateKB())
	}
	if b.Logf("most private memory in each minute, in kB: %v", peaks); slices.Min(peaks[:]) == 0 || peaks[minutes-1] > peaks[1]+toleranceKB {
		b.Error("the memory is not flat")
	}
	return r.verifyWhole()
}

// privateKB sums the anonymous memory of all processes.
func privateKB() (total int) {
	for _, p := range processes() {
		var own int
		_, rest, _ := strings.Cut(string(procFile(p.pid, "status")), "RssAnon:")
		_, _ = fmt.Sscan(rest, &own)
		total += own
	}
	return total
}
