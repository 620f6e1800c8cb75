package stats

import (
	"fmt"
	"math"
	"slices"

	morestats "github.com/aclements/go-moremath/stats"
	"golang.org/x/perf/benchmath"

	"execbench/internal/display"
	"execbench/results"
)

const (
	significance = 0.05
	// enoughSamples is the fewest a side with which the rank test can reach p < 0.05.
	enoughSamples = 4
)

// Verdict is the outcome of comparing one measurement.
type Verdict string

// Verdicts. Faster and Slower describe B, and need both p < 0.05 and an interval that excludes zero.
const (
	Faster       Verdict = "faster"
	Slower       Verdict = "slower"
	NoDifference Verdict = "no significant difference"
	TooFewRuns   Verdict = "too few runs"
	Untested     Verdict = "untested"
)

// Change is how one measurement differs from side A to side B.
type Change struct {
	results.Series
	Mode string `json:"mode"`
	A    Sample `json:"a"`
	B    Sample `json:"b"`
	// SampleUnit is what the test took for one observation: "run" or "invocation". It is nil where there was no test.
	SampleUnit *string `json:"sample_unit"`
	// Ratio is B's mean over A's, and Percent the same as a change. They are nil where A's mean is 0.
	Ratio   *float64 `json:"ratio"`
	Percent *float64 `json:"change_percent"`
	// Low and High bound Welch's 95% interval for the difference of the means, as percentages of A's.
	Low  *float64 `json:"ci95_low_percent"`
	High *float64 `json:"ci95_high_percent"`
	// P is from the two-sided Mann-Whitney U test.
	P       *float64 `json:"p_value"`
	Verdict Verdict  `json:"verdict"`
	// Notes say, in a sentence each, what limits the verdict.
	Notes []string `json:"notes"`
}

// Sample is one side of a change. Its Runs counts the observations, in the change's SampleUnit.
type Sample struct {
	Fuzzers int `json:"fuzzers_used"`
	Summary
	ExecsPerDollar *float64          `json:"execs_per_dollar"`
	Warnings       []results.Warning `json:"warnings"`
	Disturbed      bool              `json:"disturbed"`
	RecordIDs      []string          `json:"record_ids"`
}

// Disturbed reports whether either side's score describes something other than its machine.
func (c Change) Disturbed() bool { return c.A.Disturbed || c.B.Disturbed }

// SlowerBy reports whether B is shown to be more than percent slower than A: p < 0.05, the whole
// interval lies beyond that slowdown, and neither side is disturbed. Where the evidence can
// settle nothing, doubt says why.
func (c Change) SlowerBy(percent float64) (slower bool, doubt string) {
	switch {
	case c.Disturbed():
		return false, "a side was disturbed"
	case c.Percent == nil:
		return false, "A ran nothing"
	case c.Verdict == Untested:
		return false, "there are no runs to test"
	case c.Verdict == TooFewRuns:
		return false, fmt.Sprintf("too few runs (%d a side are needed)", enoughSamples)
	case c.Verdict == Slower && *c.High < -percent:
		return true, ""
	case *c.Percent < -percent:
		return false, fmt.Sprintf("it is %.1f%% slower, but too noisy to be sure of more than %g%%; add runs", -*c.Percent, percent)
	}
	return false, ""
}

func newChange(allA, allB pool) Change {
	a, b := allA.cleanest(), allB.cleanest()
	c := Change{Series: a[0].Series, Mode: a[0].Mode, Verdict: Untested, Notes: []string{}}
	if left := len(allA) + len(allB) - len(a) - len(b); left > 0 {
		c.note("Left out: %s.", display.Count(left, "disturbed measurement"))
	}
	summaryA, summaryB := a.summary(), b.summary()
	switch samplesA, samplesB := a.runs(), b.runs(); {
	case samplesA == nil || samplesB == nil:
		c.note("Records without runs, such as AFL++'s, give a plain ratio that cannot be tested.")
	case summaryA.Mean == 0:
		c.note("A ran nothing, so there is no ratio.")
	case len(a) >= enoughSamples && len(b) >= enoughSamples:
		summaryA, summaryB = summarize(a.means()), summarize(b.means())
		c.test("invocation", a.means(), b.means())
	default:
		c.test("run", samplesA, samplesB)
		c.note("Runs of one invocation understate noise; with %d or more invocations a side, their means are compared instead.", enoughSamples)
	}
	c.A, c.B = newSample(a, summaryA), newSample(b, summaryB)
	if c.A.Mean > 0 {
		c.Ratio, c.Percent = new(c.B.Mean/c.A.Mean), new(100*(c.B.Mean-c.A.Mean)/c.A.Mean)
	}
	if c.A.Fuzzers != c.B.Fuzzers {
		c.note("The multicore totals come from different numbers of fuzzers: %d in A, %d in B.", c.A.Fuzzers, c.B.Fuzzers)
	} else if !slices.Concat(a, b).pinnedAlike() {
		c.note("The %s measurements were not all pinned to the same CPUs.", c.Mode)
	}
	return c
}

func newSample(p pool, summary Summary) Sample {
	return Sample{p[0].FuzzersUsed, summary, p.execsPerDollar(summary.Mean), p.warnings(), p.disturbed(), p.ids()}
}

func (c *Change) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (c *Change) test(unit string, a, b []float64) {
	c.SampleUnit, c.P = &unit, new(rankTest(a, b))
	if len(a) > 1 && len(b) > 1 {
		low, high := welchInterval(a, b)
		base := morestats.Mean(a)
		c.Low, c.High = new(max(low/base*100, -100)), new(high/base*100)
	}
	switch {
	case c.Low == nil || lowestP(len(a), len(b)) >= significance:
		c.Verdict = TooFewRuns
		c.note("A difference can be shown only with %d or more runs a side; measure with --runs 10.", enoughSamples)
	case *c.P >= significance:
		c.Verdict = NoDifference
	case *c.Low > 0:
		c.Verdict = Faster
	case *c.High < 0:
		c.Verdict = Slower
	default:
		c.Verdict = NoDifference
		c.note("The rank test finds a shift, but the interval of the means includes zero: look for an outlying run.")
	}
}

func rankTest(a, b []float64) float64 {
	sample := func(values []float64) *benchmath.Sample {
		return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	}
	// The library doubles one tail, which passes 1 where values are tied.
	return min(benchmath.AssumeNothing.Compare(sample(a), sample(b)).P, 1)
}

// lowestP is the rank test's p-value for samples of these sizes that do not overlap at all.
func lowestP(m, n int) float64 {
	orderings := 1.0
	for i := 1; i <= min(m, n); i++ {
		orderings = orderings * float64(max(m, n)+i) / float64(i)
	}
	return 2 / orderings
}

// welchInterval bounds mean(b) - mean(a) without assuming that the variances are equal.
func welchInterval(a, b []float64) (low, high float64) {
	difference := morestats.Mean(b) - morestats.Mean(a)
	m, n := float64(len(a)), float64(len(b))
	va, vb := morestats.Variance(a)/m, morestats.Variance(b)/n
	if va+vb == 0 {
		return difference, difference
	}
	degreesOfFreedom := (va + vb) * (va + vb) / (va*va/(m-1) + vb*vb/(n-1))
	margin := criticalT(degreesOfFreedom) * math.Sqrt(va+vb)
	return difference - margin, difference + margin
}
