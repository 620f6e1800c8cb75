package stats

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"execbench/results"
)

func side(records ...*results.Record) Side { return Side{"side", records} }

func mustCompare(t *testing.T, a, b Side) *Comparison {
	t.Helper()
	c, err := Compare(a, b)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func changeOf(t *testing.T, a, b Side) Change {
	t.Helper()
	return mustCompare(t, a, b).Changes[0]
}

// Student's sleep data. R's t.test(extra ~ group, data = sleep) gives -3.3654832 to 0.2054832.
func TestWelchIntervalMatchesR(t *testing.T) {
	low, high := welchInterval(
		[]float64{1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4},
		[]float64{0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0})
	near(t, "low", low, -3.3654832, 1e-6)
	near(t, "high", high, 0.2054832, 1e-6)
}

// Hollander and Wolfe's membrane data, the example of R's wilcox.test, whose one-sided p is 0.1272.
func TestPValueMatchesR(t *testing.T) {
	c := changeOf(t, side(record(1, 80, 83, 189, 104, 145, 138, 191, 164, 73, 146)), side(record(1, 115, 88, 90, 74, 121)))
	near(t, "p", *c.P, 2*0.1272, 1e-4)
}

func TestLowestPIsWhatTheRankTestCanReach(t *testing.T) {
	values := []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}
	for m := 1; m <= 6; m++ {
		for n := 1; n <= 6; n++ {
			near(t, "lowest p", lowestP(m, n), rankTest(values[:m], values[m:m+n]), 1e-12)
		}
	}
}

func TestVerdictsAndTheGate(t *testing.T) {
	base := record(1, 1000, 1002, 998, 1001)
	noRuns := record(1)
	noRuns.Scores()[0].ExecsPerSec = 500
	for name, c := range map[string]struct {
		a, b    *results.Record
		verdict Verdict
		fails   bool
		doubt   string
	}{
		"10% slower":         {base, record(1, 900, 902, 898, 901), Slower, true, ""},
		"3% slower":          {base, record(1, 970, 972, 968, 971), Slower, false, ""},
		"6% slower, noisy":   {base, record(1, 920, 960, 930, 950), Slower, false, "too noisy"},
		"faster":             {base, record(1, 1100, 1102, 1098, 1101), Faster, false, ""},
		"the same":           {base, record(1, 1003, 997, 999, 1004), NoDifference, false, ""},
		"all tied":           {record(1, 5, 5, 5, 5), record(1, 5, 5, 5, 5), NoDifference, false, ""},
		"an outlier":         {base, record(1, 990, 991, 992, 500), NoDifference, false, "too noisy"},
		"3 runs a side":      {record(1, 1000, 1001, 999), record(1, 500, 501, 499), TooFewRuns, false, "4 a side"},
		"3 runs against 5":   {record(1, 1000, 1001, 999), record(1, 500, 501, 499, 498, 502), Slower, true, ""},
		"1 run":              {base, record(1, 500), TooFewRuns, false, "4 a side"},
		"no runs":            {base, noRuns, Untested, false, "no runs"},
		"nothing to divide":  {record(1, 0, 0, 0, 0), base, Untested, false, "ran nothing"},
		"disturbed and slow": {base, warned(results.WarnContended, record(1, 500, 501, 499, 498)), Slower, false, "disturbed"},
	} {
		change := changeOf(t, side(c.a), side(c.b))
		fails, doubt := change.SlowerBy(5)
		if change.Verdict != c.verdict || fails != c.fails || (doubt == "") != (c.doubt == "") || !strings.Contains(doubt, c.doubt) {
			t.Errorf("%s: verdict %q, fails %v, doubt %q", name, change.Verdict, fails, doubt)
		}
	}
}

func TestFourInvocationsASideAreTheSamples(t *testing.T) {
	invocations := func(means ...int64) Side {
		var s Side
		for _, mean := range means {
			s.Records = append(s.Records, record(1, mean-2, mean-1, mean, mean+1, mean+2))
		}
		return s
	}
	a, b := invocations(1000, 1100, 1200, 1300), invocations(850, 950, 1050, 1150)
	if c := changeOf(t, a, b); *c.SampleUnit != "invocation" || c.A.Runs != 4 || c.Verdict != NoDifference {
		t.Errorf("got %+v", c)
	}
	b.Records[3] = b.Records[0] // a copy is no new invocation
	if c := changeOf(t, a, b); *c.SampleUnit != "run" || c.B.Runs != 15 || !hasNote(c.Notes, "understate noise") {
		t.Errorf("got %+v", c)
	}
}

func TestEqualMachinesRarelyDiffer(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func() Side {
		rates := make([]int64, 8)
		for i := range rates {
			rates[i] = int64(1e6 + 3e4*random.NormFloat64())
		}
		return side(record(1, rates...))
	}
	const trials = 1000
	var significant, missed int
	for range trials {
		c := changeOf(t, draw(), draw())
		if c.Verdict != NoDifference {
			significant++
		}
		if *c.Low > 0 || *c.High < 0 {
			missed++
		}
	}
	if significant > 60 || missed < 30 || missed > 70 {
		t.Errorf("of %d, %d were significant and %d intervals missed zero; want about 50", trials, significant, missed)
	}
}

func TestCleanMeasurementsDisplaceDisturbedOnes(t *testing.T) {
	c := changeOf(t, side(record(1, 100)), side(record(1, 100), warned(results.WarnContended, record(1, 50))))
	if *c.Percent != 0 || c.Disturbed() || !hasNote(c.Notes, "Left out: 1 disturbed") {
		t.Errorf("got %+v", c)
	}
}

func TestOtherCPUsAreNoted(t *testing.T) {
	a, b := record(2, 100), record(2, 100)
	for cpu, want := range map[int]bool{0: false, 2: true} {
		a.Scores()[0].CPUs, b.Scores()[0].CPUs = []int{0, 1}, []int{1, cpu}
		if c := changeOf(t, side(a), side(b)); hasNote(c.Notes, "pinned") != want {
			t.Errorf("CPUs 0,1 against 1,%d: notes %q", cpu, c.Notes)
		}
	}
}

func TestDifferencesAndMixtures(t *testing.T) {
	a, b1, b2 := record(1, 100), record(1, 100), record(1, 100)
	a.System.Mitigations, b1.System.Mitigations, b2.System.Mitigations = new("auto"), new("off"), new("off")
	b1.System.Settings, b2.System.Settings = map[string]string{"thp": "never"}, map[string]string{"thp": "always"}
	a.Config.Label, a.Config.Comment = "before", "not a fact"
	c := mustCompare(t, side(a), side(b1, b2))
	want := []Difference{
		{"system.mitigations", []string{"auto"}, []string{"off"}},
		{"system.settings.thp", []string{}, []string{"always", "never"}},
	}
	if diff := cmp.Diff(want, c.Differences); diff != "" || !slices.Equal(c.Notes, []string{"B mixes records that differ in system.settings.thp."}) {
		t.Errorf("notes %q\n%s", c.Notes, diff)
	}
	if c := mustCompare(t, side(a), side(a)); !hasNote(c.Notes, "share 1 record") {
		t.Errorf("notes %q", c.Notes)
	}
}

func TestWhatCannotBeCompared(t *testing.T) {
	otherHandoff, otherMachine, tuned := record(8, 100), record(8, 100), record(8, 100)
	otherHandoff.Scores()[0].Handoff = results.HandoffBatch
	otherMachine.Hardware.CPUModel = "Other CPU"
	tuned.Config.AFLSystemConfig = true
	for want, b := range map[string]Side{
		"series differ":             side(otherHandoff),
		"numbers of fuzzers differ": side(record(4, 100)),
		"Other CPU, 8 threads":      side(record(8, 100), otherMachine),
		"tuning system":             side(record(8, 100), tuned),
		"holds no records":          side(),
	} {
		if _, err := Compare(side(record(8, 100)), b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWholeMachinesAreComparedWithTheirOwnFuzzers(t *testing.T) {
	big := record(64, 400)
	big.Hardware.Threads = 64
	if c := changeOf(t, side(record(8, 100)), side(big)); *c.Ratio != 4 || !hasNote(c.Notes, "8 in A, 64 in B") {
		t.Errorf("got %+v", c)
	}
	if _, err := Compare(side(record(4, 50), record(8, 100)), side(big)); err == nil {
		t.Error("one point of a sweep was picked to stand for the machine")
	}
}
