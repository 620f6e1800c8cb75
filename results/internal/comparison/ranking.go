package comparison

import (
	"cmp"
	"slices"

	"execbench/results"
	"execbench/results/stats"
)

// ranking chooses, from a stream of records, the scores that the rows show.
type ranking struct {
	setups map[setup]*setupScores
	cells  map[rowKey]row
	sweeps map[sweepKey][]row
	count  int32
}

type setupScores struct {
	*setup
	// single is the best singlecore score that was measured alone. It serves all of the setup's rows.
	single  *entry
	hasRows bool
}

type rowKey struct {
	*setupScores
	fuzzers int32
}

type sweepKey struct {
	*setupScores
	id string
}

func newRanking() *ranking {
	return &ranking{setups: map[setup]*setupScores{}, cells: map[rowKey]row{}, sweeps: map[sweepKey][]row{}}
}

func (k *ranking) add(record *results.Record) {
	k.count++
	for target := range record.Targets {
		single, singleSetup := k.entry(record, target, results.Singlecore)
		multi, multiSetup := k.entry(record, target, results.Multicore)
		if single != nil && singleSetup != multiSetup {
			singleSetup.single, single = better(singleSetup.single, single), nil
		}
		if multi == nil {
			continue
		}
		r := row{multiSetup.setup, single, multi}
		// AFL++'s script has no sweep: its users run the multicore mode alone, once for each point.
		if record.Config.Sweep != "" || record.Schema == 0 && single == nil {
			key := sweepKey{multiSetup, record.Config.Sweep}
			k.sweeps[key] = append(k.sweeps[key], r)
		} else {
			k.offer(multiSetup, r)
		}
	}
}

// scoreOf returns one of a record's scores. Its Measurement is nil where the record lacks it.
func scoreOf(record *results.Record, target, mode string) results.Score {
	for _, score := range record.Scores() {
		if score.Series.Target == target && score.Mode == mode {
			return score
		}
	}
	return results.Score{}
}

func (k *ranking) entry(record *results.Record, target, mode string) (*entry, *setupScores) {
	score := scoreOf(record, target, mode)
	if score.Measurement == nil || barredBy(score.Measurement) != "" {
		return nil, nil
	}
	s := setupOf(score)
	if k.setups[s] == nil {
		k.setups[s] = &setupScores{setup: new(s)}
	}
	e := newEntry(score)
	e.order = k.count
	return e, k.setups[s]
}

func (k *ranking) offer(s *setupScores, r row) {
	key := rowKey{s, r.multi.fuzzers}
	old := k.cells[key]
	k.cells[key] = row{s.setup, better(old.single, r.single), better(old.multi, r.multi)}
	s.hasRows = true
}

// rows ends the ranking and returns each series' rows, in no order.
func (k *ranking) rows() map[results.Series][]row {
	for key, points := range k.sweeps {
		for _, point := range recommended(points) {
			k.offer(key.setupScores, point)
		}
	}
	rows := map[results.Series][]row{}
	for key, r := range k.cells {
		r.single = better(r.single, key.single)
		rows[r.series] = append(rows[r.series], r)
	}
	for _, s := range k.setups {
		if !s.hasRows && s.single != nil {
			rows[s.series] = append(rows[s.series], row{setup: s.setup, single: s.single})
		}
	}
	*k = ranking{}
	return rows
}

// recommended returns the measurements of the number of fuzzers that a sweep recommends.
func recommended(points []row) []row {
	first := points[0].multi.fuzzers
	if !slices.ContainsFunc(points, func(p row) bool { return p.multi.fuzzers != first }) {
		return points
	}
	// Only entries were kept, so the curve is drawn from records that hold just what decides it.
	records := make([]*results.Record, len(points))
	for i, point := range points {
		m := &results.Measurement{ExecsPerSec: point.multi.rate, FuzzersUsed: int(point.multi.fuzzers)}
		if point.multi.mark != "" {
			m.Warnings = []results.Warning{{Code: point.multi.mark}}
		}
		records[i] = &results.Record{
			ID: point.multi.ref, Targets: map[string]map[string]*results.Measurement{"": {results.Multicore: m}},
		}
	}
	fuzzers := first
	if curves := stats.Curves(records); len(curves) > 0 {
		fuzzers = int32(*cmp.Or(curves[0].RecommendedFuzzers, new(int(first))))
	}
	return slices.DeleteFunc(points, func(p row) bool { return p.multi.fuzzers != fuzzers })
}
