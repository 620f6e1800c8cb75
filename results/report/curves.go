package report

import (
	"cmp"
	"fmt"
	"slices"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

// densePoints is the number of points from which full-size dots would hide the line.
const densePoints = 48

type curveCard struct {
	Machine, Setup    string
	Series            results.Series
	Chart             *chart
	Peak, Recommended *stats.Point
	// HasIntervals and HasDisturbed say what the legend must explain.
	HasIntervals, HasDisturbed bool
	Notes                      []string
}

type scaleKey struct {
	machine string
	series  results.Series
}

func curveCards(curves []stats.Curve) []curveCard {
	slices.SortStableFunc(curves, func(a, b stats.Curve) int { return compareSeries(a.Series, b.Series) })
	// The curves of one machine and series share a scale, so that tunings can be compared by eye.
	tops := map[scaleKey]float64{}
	for _, curve := range curves {
		key := scaleKey{curve.Machine, curve.Series}
		for _, p := range curve.Points {
			tops[key] = max(tops[key], *cmp.Or(p.High, &p.Mean))
		}
	}
	var cards []curveCard
	for _, curve := range curves {
		cards = append(cards, curveCard{
			Machine: curve.Machine, Setup: setupName(curve.Tuning, curve.Label), Series: curve.Series,
			Chart: curveChart(curve, tops[scaleKey{curve.Machine, curve.Series}]),
			Peak:  curve.Peak(), Recommended: curve.Recommended(),
			HasIntervals: slices.ContainsFunc(curve.Points, func(p stats.Point) bool { return p.Low != nil }),
			HasDisturbed: slices.ContainsFunc(curve.Points, func(p stats.Point) bool { return p.Disturbed }),
			Notes:        curveNotes(curve),
		})
	}
	return cards
}

func curveNotes(curve stats.Curve) []string {
	var notes []string
	if c := curve.Collapse; c != nil {
		notes = append(notes, fmt.Sprintf("Collapses from %d fuzzers on: %d keep %.0f%% of the peak.", c.FromFuzzers, c.LastFuzzers, 100*c.LastShare))
	}
	if curve.SMTGain != nil {
		notes = append(notes, fmt.Sprintf("SMT: a fuzzer per thread gives %+.0f%% against a fuzzer per core.", 100**curve.SMTGain))
	}
	return append(notes, curve.Notes...)
}

func curveChart(curve stats.Curve, top float64) *chart {
	var line []xy
	var intervals [][]xy
	for _, p := range curve.Points {
		fuzzers := float64(p.Fuzzers)
		if p.Counted {
			line = append(line, xy{fuzzers, p.Mean})
		}
		if p.Low != nil {
			intervals = append(intervals, []xy{{fuzzers, *p.Low}, {fuzzers, *p.High}})
		}
	}
	last := float64(curve.Points[len(curve.Points)-1].Fuzzers)
	c := newChart("Total execs per second against the number of fuzzers on "+curve.Machine, "fuzzers", countAxis(last), rateAxis(top))
	if len(line) > 0 {
		c.addLines("area", slices.Concat([]xy{{line[0].x, 0}}, line, []xy{{line[len(line)-1].x, 0}}))
		// The ideal line runs through the baseline, which is the first counted point, to the edge of the frame.
		if slope := line[0].y / line[0].x; slope > 0 {
			end := min(last, c.y.Max/slope)
			c.addLines("ideal", []xy{{0, 0}, {end, end * slope}})
		}
		c.addLines("line", line)
	}
	c.addLines("interval", intervals...)

	mark := func(class string, p stats.Point) { c.addMarker(class, xy{float64(p.Fuzzers), p.Mean}, pointHint(p)) }
	for _, p := range curve.Points {
		switch {
		case p.Disturbed:
			mark("disturbed", p)
		case len(curve.Points) >= densePoints:
			mark("dense", p)
		default:
			mark("point", p)
		}
	}
	if peak := curve.Peak(); peak != nil {
		mark("recommended", *curve.Recommended())
		mark("peak", *peak)
	}
	return c
}

func pointHint(p stats.Point) string {
	hint := fmt.Sprintf("%s: %s", display.Count(p.Fuzzers, "fuzzer"), p.Summary)
	for _, warning := range p.Warnings {
		hint += "; " + warning.Code
	}
	return hint
}
