package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"execbench/internal/display"
	"execbench/results/stats"
)

// tuningsByEffort orders setups, so that the least tuned is the baseline.
var tuningsByEffort = []string{"none", "persistent", "system", "both"}

// unremarkableFacts are the tuning itself, and facts that one machine reports differently from day to day.
var unremarkableFacts = []string{
	"config.afl_persistent_config", "config.afl_system_config", "config.price_usd_per_hour",
	"hardware.cpu_fastest_core_mhz", "hardware.memory_bytes",
}

type setupPoint struct {
	entry entry
	point stats.Point
}

// tuningCards has a card for each machine that was measured with several tunings or labels in this series.
func tuningCards(series []entry) []barCard {
	var cards []barCard
	for _, machine := range machines(series) {
		card := barCard{Machine: machine[0].Machine, Series: machine[0].Series}
		for _, entries := range byMode(machine) {
			if alike := mostComparable(entries); len(alike) > 1 {
				card.Groups = append(card.Groups, tuningGroup(alike))
			}
		}
		if len(card.Groups) > 0 {
			card.scale()
			cards = append(cards, card)
		}
	}
	return cards
}

// mostComparable picks the number of fuzzers that most setups share and, of those, the one
// where any did best without more fuzzers than threads.
func mostComparable(entries []entry) []setupPoint {
	var all []setupPoint
	for _, e := range entries {
		for _, p := range e.Points {
			all = append(all, setupPoint{e, p})
		}
	}
	cleanAndBest := func(points []setupPoint) (clean int, best float64) {
		for _, p := range points {
			if p.point.Disturbed {
				continue
			}
			clean++
			if p.point.Fuzzers <= p.entry.Threads {
				best = max(best, p.point.Mean)
			}
		}
		return clean, best
	}
	return slices.MaxFunc(groupBy(all, func(p setupPoint) int { return p.point.Fuzzers }), func(a, b []setupPoint) int {
		cleanA, bestA := cleanAndBest(a)
		cleanB, bestB := cleanAndBest(b)
		return cmp.Or(cmp.Compare(cleanA, cleanB), cmp.Compare(len(a), len(b)), cmp.Compare(bestA, bestB))
	})
}

func tuningGroup(alike []setupPoint) barGroup {
	slices.SortStableFunc(alike, func(a, b setupPoint) int {
		return cmp.Or(trueFirst(!a.point.Disturbed, !b.point.Disturbed),
			cmp.Compare(slices.Index(tuningsByEffort, a.entry.Tuning), slices.Index(tuningsByEffort, b.entry.Tuning)))
	})
	base := alike[0]
	group := barGroup{Title: fmt.Sprintf("%s, %s, execs/s", base.entry.mode, display.Count(base.point.Fuzzers, "fuzzer"))}
	for i, setup := range alike {
		b := newBar(setup.entry, setup.point)
		b.Name = setupName(setup.entry.Tuning, setup.entry.Label)
		switch {
		case b.Disturbed:
			b.Detail = "not compared"
		case i == 0:
			b.Detail = "baseline"
		default:
			b.Change, b.Detail = describeChange(base, setup)
		}
		group.Bars = append(group.Bars, b)
	}
	return group
}

func describeChange(from, to setupPoint) (size, evidence string) {
	comparison, err := stats.Compare(from.entry.side(from.point), to.entry.side(to.point))
	if err != nil || comparison.Changes[0].Percent == nil {
		return "", "not compared"
	}
	change := comparison.Changes[0]
	evidence = string(change.Verdict)
	if change.Low != nil {
		evidence += fmt.Sprintf(" (95%% CI %+.1f%% to %+.1f%%, p = %.2g)", *change.Low, *change.High, *change.P)
	}
	var also []string
	for _, difference := range comparison.Differences {
		if !slices.Contains(unremarkableFacts, difference.Fact) {
			_, name, _ := strings.Cut(difference.Fact, ".")
			also = append(also, name)
		}
	}
	if len(also) > 0 {
		evidence += " · also differs in " + strings.Join(also, ", ")
	}
	return fmt.Sprintf("%+.1f%%", *change.Percent), evidence
}
