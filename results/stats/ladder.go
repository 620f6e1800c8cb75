package stats

import (
	"maps"
	"math"
	"slices"
)

const (
	maxPoints = 16
	// maxRungs leaves the rest of the points for closing in on the peak.
	maxRungs = 9
	// fineEnough is the ratio of two numbers of fuzzers between which there is little to find.
	fineEnough = 1.03
)

// NextPoint chooses the next number of fuzzers of a sweep, given the total rates measured so far.
// It climbs a coarse ladder that includes cores and threads, then halves the gaps beside the peak
// and below the recommendation. It never goes above threads, and reports false when the gaps are
// closed or 16 points are measured. Cores is 0 where it is unknown.
func NextPoint(cores, threads int, measured map[int]float64) (fuzzers int, ok bool) {
	if threads < 1 || len(measured) >= maxPoints {
		return 0, false
	}
	for _, rung := range ladder(cores, threads) {
		if _, done := measured[rung]; !done {
			return rung, true
		}
	}
	counts := slices.DeleteFunc(slices.Sorted(maps.Keys(measured)), func(n int) bool { return n < 1 || n > threads })
	totals := make([]float64, len(counts))
	for i, count := range counts {
		totals[i] = measured[count]
	}
	peak, recommended := peakAndRecommended(totals)
	widest := fineEnough
	for _, gap := range []int{peak - 1, peak, recommended - 1} {
		if gap < 0 || gap+1 == len(counts) {
			continue
		}
		below, above := counts[gap], counts[gap+1]
		if ratio := float64(above) / float64(below); above-below > 1 && ratio > widest {
			widest, fuzzers = ratio, (below+above)/2
		}
	}
	return fuzzers, fuzzers > 0
}

// ladder gives 1, cores, threads and as many powers of two as fit, in rising order.
func ladder(cores, threads int) []int {
	rungs := []int{1, threads}
	if cores > 1 && cores < threads {
		rungs = append(rungs, cores)
	}
	// From the top down: where not all fit, the lowest say least, as a few fuzzers scale in a line.
	for power := 1 << math.Ilogb(float64(threads)); power > 1 && len(rungs) < maxRungs; power /= 2 {
		if !slices.Contains(rungs, power) {
			rungs = append(rungs, power)
		}
	}
	slices.Sort(rungs)
	return slices.Compact(rungs)
}
