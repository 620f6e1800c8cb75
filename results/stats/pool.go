package stats

import (
	"slices"

	morestats "github.com/aclements/go-moremath/stats"

	"execbench/results"
)

// pool holds one or more measurements of the same thing, each from an invocation of its own.
type pool []results.Score

// cleanest keeps the undisturbed measurements or, failing those, the ones that are not inflated.
func (p pool) cleanest() pool {
	for _, unfit := range []func(results.Score) bool{results.Score.Disturbed, inflated} {
		if kept := slices.DeleteFunc(slices.Clone(p), unfit); len(kept) > 0 {
			return kept
		}
	}
	return p
}

func inflated(s results.Score) bool { return s.HasWarning(results.WarnInflated) }

// pinnedTo lists the CPUs that a measurement had, each once and in order. It is empty where they are unknown.
func pinnedTo(m *results.Measurement) []int {
	return slices.Compact(slices.Sorted(slices.Values(m.CPUs)))
}

// leastConfined drops the measurements that were squeezed onto fewer CPUs than another.
func (p pool) leastConfined() pool {
	most := 0
	for _, score := range p {
		most = max(most, len(pinnedTo(score.Measurement)))
	}
	return slices.DeleteFunc(slices.Clone(p), func(s results.Score) bool { return len(s.CPUs) > 0 && len(pinnedTo(s.Measurement)) < most })
}

// pinnedAlike reports whether the measurements that name their CPUs all name the same ones.
func (p pool) pinnedAlike() bool {
	pinned := slices.DeleteFunc(slices.Clone(p), func(s results.Score) bool { return len(s.CPUs) == 0 })
	return !slices.ContainsFunc(pinned, func(s results.Score) bool {
		return !slices.Equal(pinnedTo(s.Measurement), pinnedTo(pinned[0].Measurement))
	})
}

func (p pool) disturbed() bool { return slices.ContainsFunc(p, results.Score.Disturbed) }

// runs gives the rate of every run, or nil if a measurement stores none.
func (p pool) runs() []float64 {
	var all []float64
	for _, score := range p {
		rates := runRates(score.Measurement)
		if len(rates) == 0 {
			return nil
		}
		all = append(all, rates...)
	}
	return all
}

func (p pool) means() []float64 {
	means := make([]float64, len(p))
	for i, score := range p {
		means[i] = Summarize(score.Measurement).Mean
	}
	return means
}

func (p pool) summary() Summary {
	if rates := p.runs(); rates != nil {
		return summarize(rates)
	}
	return Summary{Mean: morestats.Mean(p.means())}
}

// warnings gives the first warning of each code.
func (p pool) warnings() []results.Warning {
	warnings := []results.Warning{}
	for _, score := range p {
		for _, warning := range score.Warnings {
			if !slices.ContainsFunc(warnings, func(w results.Warning) bool { return w.Code == warning.Code }) {
				warnings = append(warnings, warning)
			}
		}
	}
	return warnings
}

func (p pool) records() []*results.Record {
	records := make([]*results.Record, len(p))
	for i, score := range p {
		records[i] = score.Record
	}
	return records
}

func (p pool) ids() []string {
	ids := make([]string, len(p))
	for i, score := range p {
		ids[i] = score.Record.ID
	}
	return ids
}

// execsPerDollar converts a rate at the last price given, if any.
func (p pool) execsPerDollar(rate float64) *float64 {
	for _, score := range slices.Backward(p) {
		if execs, ok := score.Record.Config.ExecsPerDollar(rate); ok {
			return &execs
		}
	}
	return nil
}

// distinct drops repeats of a record, which would pass for independent evidence.
func distinct(records []*results.Record) []*results.Record {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(records), func(r *results.Record) bool {
		repeat := r.ID != "" && seen[r.ID]
		seen[r.ID] = true
		return repeat
	})
}
