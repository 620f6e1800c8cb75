// Package stats turns stored runs into answers: a mean with its interval (Summarize), the
// number of fuzzers to run (Curves) and whether a change helped (Compare).
// It reads records and prints nothing; docs/analysis.md explains the methods.
package stats

import (
	"fmt"
	"math"
	"slices"
	"sync"

	morestats "github.com/aclements/go-moremath/stats"

	"execbench/internal/display"
	"execbench/results"
)

const (
	confidence = 0.95
	// unstableSpread is the range of the runs, as a fraction of their mean, above which they are unstable.
	unstableSpread = 0.15
	// notableDrift is the least fitted change, as a fraction of the mean, that earns a warning.
	notableDrift = 0.05
)

// Summary is a mean rate and its uncertainty.
type Summary struct {
	Mean float64 `json:"execs_per_sec"`
	// Runs is 0 for AFL++'s records, which store none.
	Runs int `json:"runs"`
	// Low and High bound the 95% t interval of the mean. They are nil under 2 runs.
	Low  *float64 `json:"ci95_low"`
	High *float64 `json:"ci95_high"`
}

// Summarize gives the mean of a measurement's runs, or its stored score where it has none.
func Summarize(m *results.Measurement) Summary {
	if rates := runRates(m); len(rates) > 0 {
		return summarize(rates)
	}
	return Summary{Mean: m.ExecsPerSec}
}

// Precision is half the interval's width as a percentage of the mean. It reports false where there is no interval.
func (s Summary) Precision() (percent float64, ok bool) {
	if s.High == nil || s.Mean <= 0 {
		return 0, false
	}
	return (*s.High - s.Mean) / s.Mean * 100, true
}

// String gives the mean with its labelled interval: 1,234 ± 1.2% (95% CI, 3 runs).
func (s Summary) String() string {
	mean, runs := display.Number(s.Mean), display.Count(s.Runs, "run")
	if percent, ok := s.Precision(); ok {
		return fmt.Sprintf("%s ± %.1f%% (95%% CI, %s)", mean, percent, runs)
	}
	if s.Runs == 0 {
		runs = "no runs stored"
	}
	return fmt.Sprintf("%s (%s, no interval)", mean, runs)
}

// Finish derives a measurement's score, total and drift from its runs, and warns where they
// are unstable or drifting. It may be called again after each run: earlier verdicts are replaced.
func Finish(m *results.Measurement) {
	rates := runRates(m)
	if len(rates) == 0 {
		return
	}
	mean := morestats.Mean(rates)
	m.ExecsPerSec = round(mean, 2)
	m.ExecsTotal = 0
	for _, run := range m.Runs {
		m.ExecsTotal += run.Execs
	}
	m.Drift = nil
	m.Warnings = slices.DeleteFunc(append([]results.Warning{}, m.Warnings...), func(w results.Warning) bool {
		return w.Code == results.WarnUnstable || w.Code == results.WarnDrift
	})
	if len(rates) < 2 || mean == 0 {
		return
	}
	if spread := (slices.Max(rates) - slices.Min(rates)) / mean; spread > unstableSpread {
		m.Warnings = append(m.Warnings, results.Warning{Code: results.WarnUnstable, Message: fmt.Sprintf(
			"the fastest and the slowest run differ by %.0f%% of the mean; try a longer --duration or a quieter machine", spread*100)})
	}
	change, steady := trend(rates)
	drift := change / mean
	m.Drift = new(round(drift, 4))
	if steady && math.Abs(drift) > notableDrift {
		course := "rose by %.0f%% from the first run to the last; the machine may have been warming up or finishing other work"
		if drift < 0 {
			course = "fell by %.0f%% from the first run to the last; the CPU may be throttling as it heats, or other work began"
		}
		m.Warnings = append(m.Warnings, results.Warning{
			Code: results.WarnDrift, Message: fmt.Sprintf("the rate "+course, math.Abs(drift)*100)})
	}
}

// trend fits a line through two or more rates in order. It gives the line's change from the
// first to the last, and whether the slope's 95% interval excludes zero.
func trend(rates []float64) (change float64, steady bool) {
	n, mean := float64(len(rates)), morestats.Mean(rates)
	var sxx, sxy, syy float64
	for i, rate := range rates {
		x, y := float64(i)-(n-1)/2, rate-mean
		sxx, sxy, syy = sxx+x*x, sxy+x*y, syy+y*y
	}
	slope := sxy / sxx
	if n > 2 {
		standardError := math.Sqrt(max(syy-slope*sxy, 0) / (n - 2) / sxx)
		steady = math.Abs(slope) > criticalT(n-2)*standardError
	}
	return slope * (n - 1), steady
}

func runRates(m *results.Measurement) []float64 {
	rates := make([]float64, 0, len(m.Runs))
	for _, run := range m.Runs {
		if run.Seconds > 0 {
			rates = append(rates, run.Rate())
		}
	}
	return rates
}

func summarize(rates []float64) Summary {
	s := Summary{Mean: morestats.Mean(rates), Runs: len(rates)}
	if n := float64(len(rates)); n >= 2 {
		margin := cachedCriticalT(len(rates)-1) * math.Sqrt(morestats.Variance(rates)/n)
		// No rate is negative, however wide the interval.
		s.Low, s.High = new(max(s.Mean-margin, 0)), new(s.Mean+margin)
	}
	return s
}

// criticalT is the multiple of a standard error that a two-sided 95% interval reaches.
func criticalT(degreesOfFreedom float64) float64 {
	return morestats.InvCDF(morestats.TDist{V: degreesOfFreedom})((1 + confidence) / 2)
}

var criticalTs sync.Map

// cachedCriticalT spares an export the search for the same quantile in every row.
func cachedCriticalT(degreesOfFreedom int) float64 {
	t, ok := criticalTs.Load(degreesOfFreedom)
	if !ok {
		t = criticalT(float64(degreesOfFreedom))
		criticalTs.Store(degreesOfFreedom, t)
	}
	return t.(float64)
}

func round(x float64, decimals int) float64 {
	scale := math.Pow10(decimals)
	return math.Round(x*scale) / scale
}
