package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

// crowded is the number of bars from which a card takes a whole row.
const crowded = 5

// barCard holds bars of one series, which is what keeps unlike scores from being ranked together.
type barCard struct {
	Machine string
	Series  results.Series
	Groups  []barGroup
}

type barGroup struct {
	Title string
	Bars  []bar
}

type bar struct {
	// Rank is 0 for a bar that is disturbed or has no rival.
	Rank                int
	Name, Detail, Value string
	Uncertainty, Change string
	Warnings            []results.Warning
	Disturbed           bool
	Width, Low, High    percent
	HasInterval         bool

	mean, low, high float64
}

// Wide reports whether the card needs a whole row.
func (c barCard) Wide() bool {
	bars := 0
	for _, group := range c.Groups {
		bars += len(group.Bars)
	}
	return bars >= crowded && len(c.Groups) > 1
}

// Caveat is what holds for all of the group's bars where none has an interval, and is then said once.
func (g barGroup) Caveat() string {
	if slices.ContainsFunc(g.Bars, func(b bar) bool { return b.HasInterval || b.Uncertainty != g.Bars[0].Uncertainty }) {
		return ""
	}
	return g.Bars[0].Uncertainty
}

func newBar(e entry, p stats.Point) bar {
	b := bar{
		Name: e.CPUModel, Detail: strings.TrimPrefix(e.Machine, e.CPUModel+", ") + " · " + setupName(e.Tuning, e.Label),
		Value:       display.Number(p.Mean),
		Uncertainty: uncertainty(p.Summary), Warnings: p.Warnings, Disturbed: p.Disturbed,
		mean: p.Mean, low: p.Mean, high: p.Mean,
	}
	if e.mode != results.Singlecore {
		b.Detail = display.Count(p.Fuzzers, "fuzzer") + " · " + b.Detail
	}
	if p.Low != nil {
		b.HasInterval, b.low, b.high = true, *p.Low, *p.High
	}
	if records := len(p.RecordIDs); records > 1 {
		b.Detail += fmt.Sprintf(" · %d records pooled", records)
		if e.mixed() {
			b.Detail += ", whose settings differ"
		}
	}
	return b
}

// uncertainty is what follows the mean when a summary is printed.
func uncertainty(s stats.Summary) string {
	_, rest, _ := strings.Cut(s.String(), " ")
	if _, ok := s.Precision(); !ok {
		return strings.Trim(rest, "()")
	}
	return rest
}

// scaleBars draws groups to one scale, which starts at zero and holds every interval.
func scaleBars(groups ...barGroup) {
	var longest float64
	for _, group := range groups {
		for _, b := range group.Bars {
			longest = max(longest, b.high)
		}
	}
	if longest == 0 {
		return
	}
	for _, group := range groups {
		for i := range group.Bars {
			b := &group.Bars[i]
			b.Width, b.Low, b.High = percent(100*b.mean/longest), percent(100*b.low/longest), percent(100*b.high/longest)
		}
	}
}

// rank orders bars from the highest. Disturbed ones come last and get no place.
func rank(bars []bar) []bar {
	slices.SortStableFunc(bars, func(a, b bar) int {
		return cmp.Or(trueFirst(!a.Disturbed, !b.Disturbed), cmp.Compare(b.mean, a.mean))
	})
	for i := range bars {
		if len(bars) > 1 && !bars[i].Disturbed {
			bars[i].Rank = i + 1
		}
	}
	return bars
}

func rankingCard(series []entry) barCard {
	card := barCard{Series: series[0].Series}
	for _, entries := range byMode(series) {
		var bars []bar
		for _, e := range entries {
			bars = append(bars, newBar(e, e.best()))
		}
		card.Groups = append(card.Groups, barGroup{entries[0].mode + ", execs/s", rank(bars)})
	}
	card.scale()
	return card
}

// scale gives each group a scale of its own. Lone bars, which would all be full, share one.
func (c barCard) scale() {
	if !slices.ContainsFunc(c.Groups, func(g barGroup) bool { return len(g.Bars) > 1 }) {
		scaleBars(c.Groups...)
		return
	}
	for _, group := range c.Groups {
		scaleBars(group)
	}
}

// priceCard ranks the setups that have a price by the most that a dollar bought on each.
func priceCard(series []entry) (barCard, bool) {
	var bars []bar
	for _, setup := range groupBy(series, func(e entry) [3]string { return [3]string{e.Machine, e.Tuning, e.Label} }) {
		var offers []bar
		for _, e := range setup {
			for _, p := range e.Points {
				if p.ExecsPerDollar != nil && p.Mean > 0 {
					offers = append(offers, priceBar(e, p))
				}
			}
		}
		if len(offers) > 0 {
			best := rank(offers)[0]
			best.Rank = 0
			bars = append(bars, best)
		}
	}
	card := barCard{Series: series[0].Series, Groups: []barGroup{{"execs per dollar", rank(bars)}}}
	card.scale()
	return card, len(bars) > 0
}

func priceBar(e entry, p stats.Point) bar {
	b := newBar(e, p)
	secondsPerDollar := *p.ExecsPerDollar / p.Mean
	b.mean, b.low, b.high = *p.ExecsPerDollar, b.low*secondsPerDollar, b.high*secondsPerDollar
	b.Value = display.Large(b.mean)
	b.Detail = fmt.Sprintf("%.6g USD an hour · %s", 3600/secondsPerDollar, b.Detail)
	return b
}
