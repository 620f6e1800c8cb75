package report

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"execbench/results"
)

func viewOf(records ...*results.Record) reportView { return newReportView(records, scoresOf(records)) }

func rendered(t *testing.T, records ...*results.Record) string {
	t.Helper()
	var page strings.Builder
	check(t, Write(&page, records))
	return page.String()
}

func wantBars(t *testing.T, cards []barCard, want ...[]string) {
	t.Helper()
	var got [][]string
	for _, card := range cards {
		for _, group := range card.Groups {
			var lines []string
			for _, b := range group.Bars {
				lines = append(lines, strings.Join(strings.Fields(fmt.Sprintln(b.Rank, b.Name, "|", b.Value, "|", b.Change, b.Detail)), " "))
			}
			got = append(got, lines)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("bars (-want +got):\n%s", diff)
	}
}

func TestRankingKeepsSeriesApartAndDisturbedScoresOut(t *testing.T) {
	view := viewOf(
		fixture("Slow", 8, around(1000)),
		fixture("Slow", 8, around(50), warned(results.WarnContended)),
		fixture("Slow", 8, around(900_000), batched),
		fixture("Inflated", 16, around(9000), warned(results.WarnInflated)),
		fixture("Fast", 4, around(3000)),
		fixture("Fast", 8, around(2000)))
	wantBars(t, view.Rankings,
		[]string{
			"1 Fast | 3,000 | 4 fuzzers · 8 threads · tuning none",
			"2 Slow | 1,000 | 8 fuzzers · 8 threads · tuning none",
			"0 Inflated | 9,000 | 16 fuzzers · 8 threads · tuning none",
		},
		[]string{"0 Slow | 900,000 | 8 fuzzers · 8 threads · tuning none"})
}

func TestPoolingIsDeclared(t *testing.T) {
	view := viewOf(fixture("A", 8, around(1000), onKernel("6.1")), fixture("A", 8, around(2000), onKernel("6.6")))
	wantBars(t, view.Rankings, []string{"0 A | 1,500 | 8 fuzzers · 8 threads · tuning none · 2 records pooled, whose settings differ"})
}

func TestBarShowsItsLabelledInterval(t *testing.T) {
	// The half width is 4.303 * 10 / √3 = 24.84, so the scale ends at 124.84.
	wantText(t, rendered(t, fixture("A", 1, around(100))),
		"± 24.8% (95% CI, 3 runs)", `class="fill" width="80.10%"`, `x1="60.20%" x2="100.00%"`)
	wantText(t, rendered(t, fixture("A", 1, []int64{100})), "1 run, no interval")
}

func TestTuningComparesLikeWithLike(t *testing.T) {
	view := viewOf(
		fixture("A", 4, []int64{1490, 1495, 1505, 1510}, tuned, onKernel("6.6")),
		fixture("A", 8, around(9000), tuned),
		fixture("A", 4, []int64{990, 995, 1005, 1010}, onKernel("6.1")),
		fixture("B", 4, around(100), tuned))
	wantBars(t, view.Tunings, []string{
		"0 tuning none | 1,000 | baseline",
		"0 tuning system | 1,500 | +50.0% faster (95% CI +48.4% to +51.6%, p = 0.029) · also differs in kernel",
	})

	view = viewOf(fixture("A", 4, around(500), warned(results.WarnContended)), fixture("A", 4, around(1000), tuned))
	wantBars(t, view.Tunings, []string{"0 tuning system | 1,000 | baseline", "0 tuning none | 500 | not compared"})
}

func TestPriceRanksByExecsPerDollar(t *testing.T) {
	view := viewOf(
		fixture("Dear", 8, around(1_000_000), priced(2)),
		fixture("Cheap", 1, around(100_000), priced(0.1)),
		fixture("Cheap", 2, around(200_000), priced(0.1)),
		fixture("Unpriced", 8, around(5_000_000)))
	wantBars(t, view.Prices, []string{
		"1 Cheap | 7.2 billion | 0.1 USD an hour · 2 fuzzers · 8 threads · tuning none",
		"2 Dear | 1.8 billion | 2 USD an hour · 8 fuzzers · 8 threads · tuning none",
	})
}

func TestCurveIsDrawnToScale(t *testing.T) {
	chart := viewOf(
		fixture("A", 1, []int64{100}), fixture("A", 2, []int64{185}), fixture("A", 4, []int64{190}),
		fixture("A", 5, []int64{50}, warned(results.WarnContended))).Curves[0].Chart
	// The frame runs to 5.15 fuzzers and 209 execs/s.
	var markers []string
	for _, m := range chart.Markers {
		markers = append(markers, fmt.Sprint(m.Class, " ", m.X, m.Y))
	}
	wantText(t, strings.Join(markers, "\n"), "disturbed 97.09% 76.08%", "recommended 38.83% 11.48%", "peak 77.67% 9.09%")
	for _, want := range []path{{"ideal", "M0.00 100.00L40.58 0.00"}, {"line", "M19.42 52.15L38.83 11.48L77.67 9.09"}} {
		if !slices.Contains(chart.Paths, want) {
			t.Errorf("%v is not among %v", want, chart.Paths)
		}
	}
}

func TestZeroScoresDrawNothingUndefined(t *testing.T) {
	page := rendered(t, fixture("A", 1, []int64{0, 0}, priced(1)), fixture("A", 2, []int64{0}), fixture("A", 1, []int64{0}, tuned))
	if bad := regexp.MustCompile(`.{20}(NaN|\bInf\b|ZgotmplZ).{20}`).FindString(page); bad != "" {
		t.Errorf("the page holds %q", bad)
	}
}

func TestRepeatedRecordCountsOnce(t *testing.T) {
	record := fixture("A", 1, around(100))
	wantText(t, rendered(t, record, record), "1 record, measured on 2026-01-02 · 1 repeated record left out", "3 runs")
}

func TestNothingToReport(t *testing.T) {
	if err := Write(io.Discard, []*results.Record{{}}); !errors.Is(err, ErrNoMeasurements) {
		t.Errorf("got %v", err)
	}
}

func TestAFLKnownAnswers(t *testing.T) {
	records := aflRecords(t)
	var curves []string
	for _, c := range viewOf(records...).Curves {
		curves = append(curves, fmt.Sprintf("%s, %s: %.0f at %d, run %d", c.Machine, c.Setup, c.Peak.Mean, c.Peak.Fuzzers, c.Recommended.Fuzzers))
	}
	wantText(t, strings.Join(curves, "\n"),
		"7R13 Processor, 192 threads, tuning both: 1634678 at 16, run 15",
		"3.60GHz, 16 threads, tuning both: 1168943 at 16, run 14",
		"3.60GHz, 16 threads, tuning none: 847556 at 20, run 15")
	page := rendered(t, records...)
	wantText(t, page, "424 records", "<dd>434</dd>", "192 keep 29% of the peak", "untested · also differs in compiler")
	if page != rendered(t, records...) {
		t.Error("the same records gave different pages")
	}
}

func BenchmarkWrite(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		records := make([]*results.Record, n)
		for i := range records {
			records[i] = fixture(fmt.Sprint("CPU ", i/20), 1+i%20, around(int64(1000+i)))
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				check(b, Write(io.Discard, records))
			}
		})
	}
}
