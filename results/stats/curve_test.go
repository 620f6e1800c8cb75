package stats

import (
	"slices"
	"strings"
	"testing"

	"execbench/results"
)

func TestKnownAnswersOfAFLsCurves(t *testing.T) {
	curves := aflCurves(t)
	if len(curves) != 7 {
		t.Errorf("found %d curves, want 7", len(curves))
	}
	for _, want := range []struct {
		model, tuning                      string
		points, peakAt, recommended, falls int
		peak, last                         float64
	}{
		{"EPYC 7R13", "both", 192, 16, 15, 21, 1_634_678, 479_848},
		{"M2 Ultra", "both", 36, 16, 14, 22, 1_157_466, 407_460},
		{"i9-9900K", "both", 36, 16, 14, 0, 1_168_943, 1_092_396},
		{"i9-9900K", "none", 36, 20, 15, 0, 847_556, 817_278},
	} {
		t.Run(want.model+" "+want.tuning, func(t *testing.T) {
			c := curves[slices.IndexFunc(curves, func(c Curve) bool {
				return strings.Contains(c.CPUModel, want.model) && c.Tuning == want.tuning && c.Target == results.TargetPersistent
			})]
			falls := 0
			if c.Collapse != nil {
				falls = c.Collapse.FromFuzzers
				near(t, "share kept", c.Collapse.LastShare, want.last/want.peak, 1e-5)
			}
			if len(c.Points) != want.points || *c.PeakFuzzers != want.peakAt || *c.RecommendedFuzzers != want.recommended || falls != want.falls {
				t.Errorf("%d points, peak at %d, %d recommended, collapse from %d", len(c.Points), *c.PeakFuzzers, *c.RecommendedFuzzers, falls)
			}
			near(t, "peak", c.Peak().Mean, want.peak, 1)
			near(t, "last point", c.Points[len(c.Points)-1].Mean, want.last, 1)
		})
	}
}

func onlyCurve(t *testing.T, records ...*results.Record) Curve {
	t.Helper()
	curves := Curves(records)
	if len(curves) != 1 {
		t.Fatalf("found %d curves, want 1", len(curves))
	}
	return curves[0]
}

func hasNote(notes []string, part string) bool {
	return strings.Contains(strings.Join(notes, "\n"), part)
}

func TestCurveFigures(t *testing.T) {
	priced := record(8, 1_000_000)
	priced.Config.PriceUSDPerHour = new(2.0)
	c := onlyCurve(t, priced, record(1, 250_000), record(4, 800_000))
	last := c.Points[2]
	near(t, "per fuzzer", last.PerFuzzer, 125_000, 0)
	near(t, "efficiency", *last.Efficiency, 0.5, 0)
	near(t, "execs per dollar", *last.ExecsPerDollar, 1.8e9, 0)
	near(t, "SMT gain", *c.SMTGain, 0.25, 0)
	if last.RecordID != priced.ID || c.Points[0].ExecsPerDollar != nil || c.Collapse != nil {
		t.Errorf("got %+v", c)
	}
}

func TestSMTGainNeedsEveryThread(t *testing.T) {
	confined := record(8, 400)
	confined.Scores()[0].CPUs = []int{0, 1, 2, 3, 0, 1, 2, 3}
	if c := onlyCurve(t, record(4, 400), confined); c.SMTGain != nil {
		t.Errorf("SMT gain %v from fuzzers on half of the CPUs", *c.SMTGain)
	}
}

func TestDisturbedPointsDecideOnlyAsALastResort(t *testing.T) {
	contended := func(fuzzers int, rate int64) *results.Record {
		return warned(results.WarnContended, record(fuzzers, rate))
	}
	inflated := func(fuzzers int, rate int64) *results.Record {
		return warned(results.WarnInflated, record(fuzzers, rate))
	}
	for name, c := range map[string]struct {
		records []*results.Record
		peak    int
		note    string
	}{
		"beside clean ones":  {[]*results.Record{record(1, 100), contended(2, 900), record(4, 400), contended(8, 10)}, 4, "leave out 2 disturbed points"},
		"none is clean":      {[]*results.Record{contended(1, 100), contended(2, 200), inflated(16, 900)}, 2, "Every point is disturbed"},
		"all are inflated":   {[]*results.Record{inflated(9, 100), inflated(16, 900)}, 0, "no peak"},
		"measured once more": {[]*results.Record{record(1, 100), contended(2, 1), record(2, 120)}, 2, "more fuzzers may do better"},
	} {
		curve, peak := onlyCurve(t, c.records...), 0
		if curve.Peak() != nil {
			peak = curve.Recommended().Fuzzers
		}
		if peak != c.peak || curve.Collapse != nil || !hasNote(curve.Notes, c.note) {
			t.Errorf("%s: peak at %d, collapse %v, notes %q", name, peak, curve.Collapse, curve.Notes)
		}
	}
}

func TestUnlikeRecordsMakeSeparateCurves(t *testing.T) {
	for name, change := range map[string]func(*results.Record){
		"model":       func(r *results.Record) { r.Hardware.CPUModel = "Other" },
		"usable CPUs": func(r *results.Record) { r.Hardware.UsableCPUs = new(2) },
		"tuning":      func(r *results.Record) { r.Config.AFLSystemConfig = true },
		"label":       func(r *results.Record) { r.Config.Label = "after" },
		"engine":      func(r *results.Record) { r.Config.Engine = results.EngineAFL },
		"workload":    func(r *results.Record) { r.Scores()[0].Workload = "w2" },
	} {
		records := []*results.Record{record(1, 100), record(2, 200), record(1, 100), record(2, 200)}
		change(records[2])
		change(records[3])
		if curves := Curves(records); len(curves) != 2 {
			t.Errorf("%s: %d curves, want 2", name, len(curves))
		}
	}
}

func TestRepeatedPointsArePooledButCopiesAreNot(t *testing.T) {
	first, again := record(2, 100, 100), record(2, 200, 200)
	first.System.Kernel, again.System.Kernel = new("6.1"), new("6.8")
	c := onlyCurve(t, record(1, 90), first, first, again)
	if p := c.Points[1]; p.Mean != 150 || p.Runs != 4 || !hasNote(c.Notes, "differ in system.kernel") {
		t.Errorf("point %+v, notes %q", p, c.Notes)
	}
}

func TestConfinedFuzzersDoNotDragAPointDown(t *testing.T) {
	spread, confined := record(2, 200), record(2, 100)
	spread.Scores()[0].CPUs, confined.Scores()[0].CPUs = []int{0, 1}, []int{0, 0}
	near(t, "total", onlyCurve(t, record(1, 100), spread, confined).Points[1].Mean, 200, 0)
}

func TestOnePointIsACurveOnlyInASweep(t *testing.T) {
	r := record(1, 100)
	if curves := Curves([]*results.Record{r}); len(curves) != 0 {
		t.Errorf("got %+v", curves)
	}
	r.Config.Sweep = "s"
	if c := onlyCurve(t, r); c.Recommended().Record != r {
		t.Errorf("got %+v", c)
	}
}
