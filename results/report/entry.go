package report

import (
	"slices"
	"strconv"
	"strings"

	"execbench/results"
	"execbench/results/stats"
)

// entry is all that one setup (a machine, tuning and label) scored in one series and mode.
// It has a point for each number of fuzzers, in which repeated measurements are pooled.
type entry struct {
	stats.Curve
	mode string
	// sources holds the one-measurement records that the points' RecordIDs name.
	sources map[string]*results.Record
}

// entriesOf has stats.Curves tell machines apart and pool repeats, so that rankings and curves
// cannot disagree. Curves takes only sweeps, so each score is handed over as a point of one.
func entriesOf(scores []results.Score) []entry {
	var entries []entry
	for _, sameMode := range groupBy(scores, func(s results.Score) string { return s.Mode }) {
		points := make([]*results.Record, len(sameMode))
		sources := map[string]*results.Record{}
		for i, score := range sameMode {
			point := *score.Record
			point.ID, point.Config.Sweep = strconv.Itoa(i), "report"
			point.Targets = map[string]map[string]*results.Measurement{score.Series.Target: {results.Multicore: score.Measurement}}
			points[i], sources[point.ID] = &point, &point
		}
		for _, curve := range stats.Curves(points) {
			entries = append(entries, entry{curve, sameMode[0].Mode, sources})
		}
	}
	slices.SortStableFunc(entries, func(a, b entry) int {
		return trueFirst(a.mode == results.Singlecore, b.mode == results.Singlecore)
	})
	return entries
}

// best is the highest point that counts or, where none does, the first.
func (e entry) best() stats.Point {
	if peak := e.Peak(); peak != nil {
		return *peak
	}
	return e.Points[0]
}

// side gives the records behind a point, for a comparison.
func (e entry) side(p stats.Point) stats.Side {
	var side stats.Side
	for _, id := range p.RecordIDs {
		side.Records = append(side.Records, e.sources[id])
	}
	return side
}

// mixed reports whether the entry pools records that were not all made alike.
func (e entry) mixed() bool {
	return slices.ContainsFunc(e.Notes, func(note string) bool { return strings.Contains(note, "differ in") })
}

func byMode(entries []entry) [][]entry {
	return groupBy(entries, func(e entry) string { return e.mode })
}

// setupName tells apart the setups of one machine.
func setupName(tuning, label string) string {
	if label != "" {
		return "tuning " + tuning + " · " + label
	}
	return "tuning " + tuning
}
