package stats

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"execbench/internal/display"
	"execbench/results"
)

const (
	// nearPeak is the share of the peak that the recommended point must reach.
	nearPeak = 0.95
	// collapsed is the share of the peak under which a curve's tail has collapsed.
	collapsed = 0.8
)

// Curve is throughput against the number of fuzzers, for one machine, tuning, label and series.
type Curve struct {
	CPUModel string `json:"cpu_model"`
	Threads  int    `json:"cpu_threads"`
	Cores    *int   `json:"cpu_cores"`
	// Machine describes the machine in a few words, its model first.
	Machine string `json:"machine"`
	Tuning  string `json:"tuning"`
	Label   string `json:"label"`
	results.Series
	// Points are in order of their number of fuzzers.
	Points []Point `json:"points"`
	// PeakFuzzers gives the highest total, and RecommendedFuzzers is the fewest within 5% of it.
	// BaselineFuzzers is the point that efficiency is relative to: 1, where that was measured.
	// All three are nil where every point is inflated.
	PeakFuzzers        *int `json:"peak_fuzzers"`
	RecommendedFuzzers *int `json:"recommended_fuzzers"`
	BaselineFuzzers    *int `json:"baseline_fuzzers"`
	// SMTGain is what a fuzzer per thread adds to a fuzzer per core, as a fraction; nil unless both were measured.
	SMTGain  *float64  `json:"smt_gain"`
	Collapse *Collapse `json:"collapse"`
	// Notes say, in a sentence each, what limits the answers.
	Notes []string `json:"notes"`
}

// Point is the total rate of one number of fuzzers. Repeated measurements of it are pooled.
type Point struct {
	Fuzzers int `json:"fuzzers"`
	Summary
	PerFuzzer float64 `json:"execs_per_sec_per_fuzzer"`
	// Efficiency is PerFuzzer as a fraction of the baseline's.
	Efficiency     *float64          `json:"efficiency"`
	ExecsPerDollar *float64          `json:"execs_per_dollar"`
	Warnings       []results.Warning `json:"warnings"`
	Disturbed      bool              `json:"disturbed"`
	// Counted is false for a point that is shown but decides nothing.
	Counted bool `json:"counted"`
	// Record is the last of the records behind the point, and RecordID its id. RecordIDs names them all.
	Record    *results.Record `json:"-"`
	RecordID  string          `json:"record_id"`
	RecordIDs []string        `json:"record_ids"`
}

// Collapse describes a curve that ends under 80% of its peak.
type Collapse struct {
	// FromFuzzers is the point from which the total stays that low.
	FromFuzzers int `json:"from_fuzzers"`
	// LastFuzzers is the last counted point, and LastShare the fraction of the peak that it keeps.
	LastFuzzers int     `json:"last_fuzzers"`
	LastShare   float64 `json:"last_share"`
}

// Curves finds the curves in the multicore measurements of records, in order of first appearance.
// A single number of fuzzers makes a curve only if a sweep measured it.
func Curves(records []*results.Record) []Curve {
	type key struct {
		machine       machineKey
		tuning, label string
		series        results.Series
	}
	var order []key
	pools := map[key]map[int]pool{}
	swept := map[key]bool{}
	for _, record := range distinct(records) {
		for _, score := range record.Scores() {
			if score.Mode != results.Multicore || score.FuzzersUsed < 1 {
				continue
			}
			k := key{machineOf(record), record.Config.Tuning(), record.Config.Label, score.Series}
			if pools[k] == nil {
				pools[k] = map[int]pool{}
				order = append(order, k)
			}
			pools[k][score.FuzzersUsed] = append(pools[k][score.FuzzersUsed], score)
			swept[k] = swept[k] || record.Config.Sweep != ""
		}
	}
	curves := []Curve{}
	for _, k := range order {
		if len(pools[k]) > 1 || swept[k] {
			curves = append(curves, newCurve(pools[k]))
		}
	}
	return curves
}

// Peak returns the point with the highest total, or nil where every point is inflated.
func (c Curve) Peak() *Point { return c.at(c.PeakFuzzers) }

// Recommended returns the point with the fewest fuzzers within 5% of the peak, or nil where there is no peak.
func (c Curve) Recommended() *Point { return c.at(c.RecommendedFuzzers) }

func (c Curve) at(fuzzers *int) *Point {
	for i := range c.Points {
		if fuzzers != nil && c.Points[i].Fuzzers == *fuzzers {
			return &c.Points[i]
		}
	}
	return nil
}

func newCurve(pools map[int]pool) Curve {
	var used pool
	c := Curve{Notes: []string{}}
	for _, fuzzers := range slices.Sorted(maps.Keys(pools)) {
		p := pools[fuzzers].leastConfined().cleanest()
		used = append(used, p...)
		summary, last := p.summary(), p[len(p)-1].Record
		c.Points = append(c.Points, Point{
			Fuzzers: fuzzers, Summary: summary, PerFuzzer: summary.Mean / float64(fuzzers),
			ExecsPerDollar: p.execsPerDollar(summary.Mean), Warnings: p.warnings(), Disturbed: p.disturbed(),
			Counted: !slices.ContainsFunc(p, inflated), Record: last, RecordID: last.ID, RecordIDs: p.ids(),
		})
	}
	record := used[0].Record
	machine := machineOf(record)
	c.CPUModel, c.Threads, c.Cores, c.Machine = machine.model, machine.threads, record.Hardware.Cores, machine.String()
	c.Tuning, c.Label, c.Series = record.Config.Tuning(), record.Config.Label, used[0].Series

	if counted := c.countPoints(); len(counted) > 0 {
		c.findPeak(counted, machine.usableCPUs)
		c.findEfficiency(counted[0])
		c.findCollapse(counted)
		// On part of a machine, as many fuzzers as it has cores need not get a core each.
		if machine.usableCPUs == machine.threads {
			c.findSMTGain()
		}
	}
	if mixed := factsOf(used.records()).mixed(); len(mixed) > 0 {
		c.note("The records behind this curve differ in %s; --label keeps sweeps apart.", strings.Join(mixed, ", "))
	}
	return c
}

func (c *Curve) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

// countPoints stops disturbed points from counting where there are clean ones, and returns those that count.
func (c *Curve) countPoints() []Point {
	anyClean := slices.ContainsFunc(c.Points, func(p Point) bool { return !p.Disturbed })
	var counted []Point
	for i := range c.Points {
		point := &c.Points[i]
		if point.Disturbed && anyClean {
			point.Counted = false
		}
		if point.Counted {
			counted = append(counted, *point)
		}
	}
	switch {
	case len(counted) == 0:
		c.note("Every point is inflated, so there is no peak and no recommendation.")
	case !anyClean:
		c.note("Every point is disturbed, so these answers may not hold on a quiet machine.")
	case len(counted) < len(c.Points):
		c.note("The answers leave out %s, where the true peak may lie.", display.Count(len(c.Points)-len(counted), "disturbed point"))
	}
	return counted
}

func (c *Curve) findPeak(counted []Point, usableCPUs int) {
	totals := make([]float64, len(counted))
	for i, point := range counted {
		totals[i] = point.Mean
	}
	peak, recommended := peakAndRecommended(totals)
	c.PeakFuzzers, c.RecommendedFuzzers = new(counted[peak].Fuzzers), new(counted[recommended].Fuzzers)
	if *c.PeakFuzzers == c.Points[len(c.Points)-1].Fuzzers && *c.PeakFuzzers < usableCPUs {
		c.note("The peak is the last point measured, and the machine has %d CPUs: more fuzzers may do better.", usableCPUs)
	}
}

// peakAndRecommended gives the index of the highest total and of the first within 5% of it.
func peakAndRecommended(totals []float64) (peak, recommended int) {
	highest := slices.Max(totals)
	peak = slices.Index(totals, highest)
	return peak, slices.IndexFunc(totals, func(total float64) bool { return total >= min(nearPeak*highest, highest) })
}

func (c *Curve) findEfficiency(baseline Point) {
	c.BaselineFuzzers = &baseline.Fuzzers
	if baseline.PerFuzzer > 0 {
		for i := range c.Points {
			c.Points[i].Efficiency = new(c.Points[i].PerFuzzer / baseline.PerFuzzer)
		}
	}
}

func (c *Curve) findCollapse(counted []Point) {
	peak, last := c.Peak().Mean, counted[len(counted)-1]
	for _, point := range slices.Backward(counted) {
		if point.Mean >= collapsed*peak {
			return
		}
		c.Collapse = &Collapse{FromFuzzers: point.Fuzzers, LastFuzzers: last.Fuzzers, LastShare: last.Mean / peak}
	}
}

func (c *Curve) findSMTGain() {
	perCore, perThread := c.at(c.Cores), c.at(&c.Threads)
	if perCore == nil || perThread == nil || perCore == perThread || !perCore.Counted || !perThread.Counted || perCore.Mean <= 0 {
		return
	}
	// Fuzzers confined by --cpus did not have every thread.
	pinned := pinnedTo(perThread.Record.Targets[c.Target][results.Multicore])
	if len(pinned) == 0 || len(pinned) == c.Threads {
		c.SMTGain = new(perThread.Mean/perCore.Mean - 1)
	}
}
