package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

// What the live page keeps, so that its memory and its cost stay flat however long the run.
const (
	maxSamples  = 400
	maxRecords  = 512
	maxFindings = 50
	maxEvents   = 50
	maxResults  = 7
)

// rateWindow is the least time over which a live rate is taken. It is a little under a second,
// so that four updates at quarter seconds fill it despite jitter.
const rateWindow = 900 * time.Millisecond

// Progress is how a run stands at one moment.
type Progress struct {
	// Activity says in a few words what is being measured.
	Activity string
	// Done is the finished share of the whole job, from 0 to 1.
	Done float64
	// Execs counts each fuzzer's execs in the current run so far. It is nil if they are unknown.
	Execs []int64
	// Elapsed is the age of the current run's window. It restarts with each run.
	Elapsed time.Duration
	// Events counts the execs in which each event of a Go target occurred.
	Events         map[string]int64
	Crashes, Hangs int64
}

type finding struct{ Kind, Name string }

// sample is the rate of all fuzzers together over a window that ends at a time since the start.
type sample struct {
	at, window time.Duration
	run        int
	rate       float64
}

type liveState struct {
	started  time.Time
	ended    bool
	progress Progress

	run int
	// mark is where the rate that is being taken began.
	mark  Progress
	rates []float64

	samples []sample
	// Of the samples taken, one in 2^thinned is kept.
	taken, thinned int

	records []*results.Record
	// curves and rows show the records. They are made again only when one is added.
	curves       []curveCard
	rows         []scoreRow
	recordsShown bool

	findings     []finding
	findingCount int
}

func (s *liveState) update(p Progress, now time.Time) {
	p.Execs, p.Events = slices.Clone(p.Execs), maps.Clone(p.Events)
	if startsRun(s.progress, p) {
		s.run++
		s.mark, s.rates = Progress{Execs: make([]int64, len(p.Execs))}, nil
	}
	s.progress = p
	window := p.Elapsed - s.mark.Elapsed
	if len(p.Execs) == 0 || window < rateWindow {
		return
	}
	s.rates = make([]float64, len(p.Execs))
	for i, execs := range p.Execs {
		s.rates[i] = float64(execs-s.mark.Execs[i]) / window.Seconds()
	}
	s.mark = p
	s.addSample(sample{now.Sub(s.started), window, s.run, sum(s.rates)})
}

func startsRun(last, next Progress) bool {
	if next.Elapsed < last.Elapsed || len(next.Execs) != len(last.Execs) {
		return true
	}
	for i, execs := range next.Execs {
		if execs < last.Execs[i] {
			return true
		}
	}
	return false
}

// addSample thins a full history instead of averaging it: neighbours may belong to unlike runs.
func (s *liveState) addSample(next sample) {
	if s.taken%(1<<s.thinned) == 0 {
		s.samples = append(s.samples, next)
	}
	s.taken++
	if len(s.samples) == maxSamples {
		for i := range maxSamples / 2 {
			s.samples[i] = s.samples[2*i]
		}
		s.samples = s.samples[:maxSamples/2]
		s.thinned++
	}
}

func (s *liveState) addRecord(record *results.Record) {
	s.records = keepLast(append(s.records, record), maxRecords)
	s.recordsShown = false
}

func (s *liveState) addFinding(f finding) {
	s.findingCount++
	s.findings = keepLast(append(s.findings, f), maxFindings)
}

func keepLast[T any](items []T, n int) []T { return slices.Delete(items, 0, max(0, len(items)-n)) }

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

type liveView struct {
	Ended           bool
	Activity        string
	Percent         int
	Tiles           []tile
	History         *chart
	Fuzzers         *chart
	FuzzerRange     string
	Curves          []curveCard
	Results         []scoreRow
	Events          []eventCount
	EventsLeftOut   int
	Findings        []finding
	FindingsLeftOut int
}

type tile struct{ Label, Value string }

type eventCount struct {
	Name  string
	Count int64
}

func (s *liveState) view(now time.Time) liveView {
	p := s.progress
	v := liveView{Ended: s.ended, Activity: cmp.Or(p.Activity, "Starting")}
	if p.Done > 0 {
		v.Percent = int(100 * min(p.Done, 1))
	}
	rate := "–"
	if len(s.rates) > 0 {
		rate = display.Number(math.Round(sum(s.rates)))
		v.Fuzzers = fuzzerChart(s.rates)
		v.FuzzerRange = fmt.Sprintf("%s: slowest %s, fastest %s execs/s", display.Count(len(s.rates), "fuzzer"),
			display.Number(slices.Min(s.rates)), display.Number(slices.Max(s.rates)))
	}
	v.Tiles = []tile{
		{"Execs/s, last second", rate},
		{"Time", now.Sub(s.started).Round(time.Second).String()},
		{"Crashes", display.Number(float64(p.Crashes))},
		{"Hangs", display.Number(float64(p.Hangs))},
	}
	if len(s.samples) > 0 {
		v.History = historyChart(s.samples)
	}
	if !s.recordsShown {
		s.curves, s.rows, s.recordsShown = curveCards(stats.Curves(s.records)), nil, true
		for _, score := range slices.Backward(keepLast(scoresOf(s.records), maxResults)) {
			s.rows = append(s.rows, newScoreRow(score))
		}
	}
	v.Curves, v.Results = s.curves, s.rows
	for _, name := range slices.Sorted(maps.Keys(p.Events)) {
		v.Events = append(v.Events, eventCount{name, p.Events[name]})
	}
	slices.SortStableFunc(v.Events, func(a, b eventCount) int { return cmp.Compare(b.Count, a.Count) })
	v.Events = v.Events[:min(len(v.Events), maxEvents)]
	v.EventsLeftOut = len(p.Events) - len(v.Events)

	v.Findings = slices.Clone(s.findings)
	slices.Reverse(v.Findings)
	v.FindingsLeftOut = s.findingCount - len(s.findings)
	return v
}

func historyChart(samples []sample) *chart {
	unit, unitName := time.Second, "seconds"
	last := samples[len(samples)-1].at
	if last > 5*time.Minute {
		unit, unitName = time.Minute, "minutes"
	}
	top := slices.MaxFunc(samples, func(a, b sample) int { return cmp.Compare(a.rate, b.rate) }).rate
	c := newChart("Execs per second over time", unitName, countAxis(max(5, float64(last)/float64(unit))), rateAxis(top))
	var stretches [][]xy
	for i, s := range samples {
		if i == 0 || s.run != samples[i-1].run {
			stretches = append(stretches, []xy{{float64(max(0, s.at-s.window)) / float64(unit), s.rate}})
		}
		stretch := &stretches[len(stretches)-1]
		*stretch = append(*stretch, xy{float64(s.at) / float64(unit), s.rate})
	}
	c.addLines("line", stretches...)
	return c
}

func fuzzerChart(rates []float64) *chart {
	c := newChart("Execs per second of each fuzzer", "fuzzer", columnAxis(len(rates)), rateAxis(slices.Max(rates)))
	c.addColumns(rates)
	return c
}
