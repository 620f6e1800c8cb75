package comparison

import (
	"cmp"
	"slices"
	"strconv"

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
	for _, pair := range pairsOf(record) {
		single, singleSetup := k.entry(pair.single)
		multi, multiSetup := k.entry(pair.multi)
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

// pair is a target's scores in the two modes. A Measurement is nil where the record lacks it.
type pair struct{ single, multi results.Score }

// pairsOf returns a record's scores by target.
func pairsOf(record *results.Record) map[string]pair {
	pairs := map[string]pair{}
	for _, score := range record.Scores() {
		p := pairs[score.Series.Target]
		switch score.Mode {
		case results.Singlecore:
			p.single = score
		case results.Multicore:
			p.multi = score
		}
		pairs[score.Series.Target] = p
	}
	return pairs
}

func (k *ranking) entry(score results.Score) (*entry, *setupScores) {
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
	type pool struct {
		fuzzers int32
		mark    string
	}
	rates := map[pool][]float64{}
	for _, point := range points {
		key := pool{point.multi.fuzzers, point.multi.mark}
		rates[key] = append(rates[key], point.multi.rate)
	}
	var records []*results.Record
	for key, repeats := range rates {
		m := &results.Measurement{FuzzersUsed: int(key.fuzzers), Warnings: []results.Warning{{Code: key.mark}}}
		for _, rate := range repeats {
			m.ExecsPerSec += rate / float64(len(repeats))
		}
		records = append(records, &results.Record{
			ID: strconv.Itoa(len(records)), Targets: map[string]map[string]*results.Measurement{"": {results.Multicore: m}},
		})
	}
	fuzzers := first
	if curves := stats.Curves(records); len(curves) > 0 {
		fuzzers = int32(*cmp.Or(curves[0].RecommendedFuzzers, new(int(first))))
	}
	return slices.DeleteFunc(points, func(p row) bool { return p.multi.fuzzers != fuzzers })
}
