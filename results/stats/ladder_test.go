package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// climb runs a default sweep, checks its limits, and returns what it measured and its best point.
func climb(t *testing.T, cores, threads int, rate func(fuzzers int) float64) (measured map[int]float64, best int) {
	t.Helper()
	measured = map[int]float64{}
	for {
		next, ok := NextPoint(cores, threads, measured)
		if !ok {
			return measured, best
		}
		if _, again := measured[next]; again || next < 1 || next > threads || len(measured) == 16 {
			t.Fatalf("%d threads: chose %d after %v", threads, next, measured)
		}
		if measured[next] = rate(next); best == 0 || measured[next] > measured[best] {
			best = next
		}
	}
}

func TestLadderFindsThePeakOfEveryAFLCurve(t *testing.T) {
	for _, curve := range aflCurves(t) {
		truth := func(fuzzers int) float64 { return curve.at(&fuzzers).Mean }
		// The records give no core count, so try with and without SMT, and over all that was measured.
		for _, size := range [][2]int{{curve.Threads / 2, curve.Threads}, {0, curve.Threads}, {0, len(curve.Points)}} {
			measured, best := climb(t, size[0], size[1], truth)
			shortfall := 1 - truth(best)/curve.Peak().Mean

			const trials = 200
			noise := rand.New(rand.NewPCG(1, 2))
			var worst float64
			within5 := 0
			for range trials {
				_, best := climb(t, size[0], size[1], func(n int) float64 { return truth(n) * (0.97 + 0.06*noise.Float64()) })
				missed := 1 - truth(best)/curve.Peak().Mean
				if worst = max(worst, missed); missed <= 0.05 {
					within5++
				}
			}
			report := t.Logf
			// Noise of 3% either way can swap two points that are 5.8% apart.
			if shortfall > 0.03 || worst > 0.06 || within5 < trials*95/100 {
				report = t.Errorf
			}
			report("%s, %s, %s, %v: %d points, %.1f%% short; with noise at worst %.1f%%, %d of %d within 5%%",
				curve.CPUModel, curve.Tuning, curve.Target, size, len(measured), shortfall*100, worst*100, within5, trials)
		}
	}
}

// AFL++'s curves peak at a power of two, which is a rung. This one's peak is tried everywhere.
func TestLadderFindsASharpPeakAnywhere(t *testing.T) {
	for _, threads := range []int{1, 2, 3, 12, 24, 192, 512} {
		for peak := 1; peak <= threads; peak++ {
			rate := func(n int) float64 {
				x := float64(n) / float64(peak)
				return min(x, 1/math.Sqrt(x))
			}
			cores := (threads + 1) / 2
			measured, best := climb(t, cores, threads, rate)
			if rate(best) < 0.97 || measured[1] == 0 || measured[cores] == 0 || measured[threads] == 0 {
				t.Errorf("%d threads, peak at %d: best %d of %v", threads, peak, best, measured)
			}
		}
	}
}
