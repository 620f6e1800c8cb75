package report

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

// ErrNoMeasurements is returned by Write for records that hold nothing to report.
var ErrNoMeasurements = errors.New("no measurements to report")

// Write renders records as one HTML page that loads nothing else. The same records give the same bytes.
func Write(w io.Writer, records []*results.Record) error {
	unique := withoutRepeats(records)
	scores := scoresOf(unique)
	if len(scores) == 0 {
		return ErrNoMeasurements
	}
	view := newReportView(unique, scores)
	view.Repeats = len(records) - len(unique)
	return templates().ExecuteTemplate(w, "report", view)
}

type reportView struct {
	Subject, Period  string
	Records, Repeats int
	// Unchecked says that some records are AFL++'s, which cannot carry warnings.
	Unchecked bool
	Tiles     []tile
	Rankings  []barCard
	Curves    []curveCard
	Tunings   []barCard
	Prices    []barCard
	Warnings  []warningCard
	Table     scoreTable
}

func newReportView(records []*results.Record, scores []results.Score) reportView {
	entries := entriesOf(scores)
	bySeries := groupBy(entries, func(e entry) results.Series { return e.Series })
	slices.SortFunc(bySeries, func(a, b []entry) int {
		return cmp.Or(cmp.Compare(len(machines(b)), len(machines(a))), compareSeries(a[0].Series, b[0].Series))
	})
	v := reportView{Records: len(records), Period: period(records), Warnings: warningCards(scores)}
	v.Unchecked = slices.ContainsFunc(records, func(r *results.Record) bool { return r.Schema == 0 })
	var order []results.Series
	for _, series := range bySeries {
		order = append(order, series[0].Series)
		v.Rankings = append(v.Rankings, rankingCard(series))
		v.Tunings = append(v.Tunings, tuningCards(series)...)
		if card, ok := priceCard(series); ok {
			v.Prices = append(v.Prices, card)
		}
	}
	v.Curves = curveCards(stats.Curves(records))
	v.Table = newScoreTable(order, scores)

	all := machines(entries)
	if len(all) == 1 {
		v.Subject = all[0][0].Machine
	}
	warned := slices.DeleteFunc(slices.Clone(scores), func(s results.Score) bool { return len(s.Warnings) == 0 })
	v.Tiles = []tile{
		{"Machines", display.Number(float64(len(all)))},
		{"Series", display.Number(float64(len(bySeries)))},
		{"Measurements", display.Number(float64(len(scores)))},
		{"With warnings", display.Number(float64(len(warned)))},
	}
	return v
}

func machines(entries []entry) [][]entry {
	return groupBy(entries, func(e entry) string { return e.Machine })
}

// compareSeries puts the default benchmark first, then the rest by engine and target.
func compareSeries(a, b results.Series) int {
	return cmp.Or(
		trueFirst(a.Engine == results.EngineBuiltin, b.Engine == results.EngineBuiltin),
		trueFirst(a.Target == results.TargetPersistent, b.Target == results.TargetPersistent),
		cmp.Compare(a.Target, b.Target),
		trueFirst(a.Handoff == results.HandoffFutex, b.Handoff == results.HandoffFutex),
		a.Compare(b))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// withoutRepeats keeps the first record of each id, as where two files overlap.
func withoutRepeats(records []*results.Record) []*results.Record {
	var unique []*results.Record
	for _, same := range groupBy(records, func(r *results.Record) string { return r.ID }) {
		if same[0].ID != "" {
			same = same[:1]
		}
		unique = append(unique, same...)
	}
	return unique
}

func scoresOf(records []*results.Record) []results.Score {
	var scores []results.Score
	for _, record := range records {
		scores = append(scores, record.Scores()...)
	}
	return scores
}

// groupBy gathers the items that share a key, in order of first appearance.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// date is the day on which a record was made, or empty where it does not say.
func date(r *results.Record) string {
	at, err := time.Parse(time.RFC3339, r.Timestamp)
	if err != nil {
		return ""
	}
	return at.UTC().Format(time.DateOnly)
}

// period says when the records were made. It is empty unless all of them are dated.
func period(records []*results.Record) string {
	dates := make([]string, len(records))
	for i, record := range records {
		dates[i] = date(record)
	}
	switch first, last := slices.Min(dates), slices.Max(dates); first {
	case "":
		return ""
	case last:
		return "on " + first
	default:
		return "from " + first + " to " + last
	}
}
