package stats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"execbench/internal/display"
	"execbench/results"
)

// Side is one of the two things compared: records of one machine and tuning.
type Side struct {
	Name    string
	Records []*results.Record
}

// Comparison says how side B differs from side A.
type Comparison struct {
	A       SideInfo `json:"a"`
	B       SideInfo `json:"b"`
	Changes []Change `json:"changes"`
	// Differences are the facts that might explain the changes.
	Differences []Difference `json:"differences"`
	// Notes say, in a sentence each, what limits the whole comparison.
	Notes []string `json:"notes"`
}

// SideInfo describes a side of a comparison.
type SideInfo struct {
	Name    string `json:"name"`
	Machine string `json:"machine"`
	Tuning  string `json:"tuning"`
	Records int    `json:"records"`
	// Unmatched are the measurements that the other side lacks.
	Unmatched []Subject `json:"unmatched"`
}

// Subject says what was measured.
type Subject struct {
	results.Series
	Mode    string `json:"mode"`
	Fuzzers int    `json:"fuzzers_used"`
}

func (s Subject) String() string {
	return fmt.Sprintf("%s, %s, %s", s.Series, s.Mode, display.Count(s.Fuzzers, "fuzzer"))
}

func (s Subject) compare(other Subject) int {
	return cmp.Or(s.Compare(other.Series), cmp.Compare(other.Mode, s.Mode), cmp.Compare(s.Fuzzers, other.Fuzzers))
}

// Compare tests each measurement that two sides have in common: one of the same series, mode and
// number of fuzzers. Where two different machines have one multicore measurement of a series
// each, those are compared whatever their numbers of fuzzers.
//
// It fails if a side mixes machines or tunings, or if the sides have nothing in common.
func Compare(a, b Side) (*Comparison, error) {
	a.Records, b.Records = distinct(a.Records), distinct(b.Records)
	if err := errors.Join(a.check(), b.check()); err != nil {
		return nil, err
	}
	poolsA, poolsB := a.pools(), b.pools()
	sameMachine := machineOf(a.Records[0]) == machineOf(b.Records[0])
	pairs := pair(subjects(poolsA), subjects(poolsB), sameMachine)

	c := &Comparison{Notes: []string{}}
	var usedA, usedB pool
	for _, subject := range subjects(pairs) {
		pa, pb := poolsA[subject], poolsB[pairs[subject]]
		c.Changes = append(c.Changes, newChange(pa, pb))
		usedA, usedB = append(usedA, pa.cleanest()...), append(usedB, pb.cleanest()...)
		delete(poolsA, subject)
		delete(poolsB, pairs[subject])
	}
	c.A, c.B = a.info(subjects(poolsA)), b.info(subjects(poolsB))
	if len(c.Changes) == 0 {
		return nil, nothingInCommon(c.A, c.B)
	}

	recordsA, recordsB := distinct(usedA.records()), distinct(usedB.records())
	factsA, factsB := factsOf(recordsA), factsOf(recordsB)
	c.Differences = differences(factsA, factsB)
	c.noteMixture("A", recordsA, factsA)
	c.noteMixture("B", recordsB, factsB)
	both := slices.Concat(recordsA, recordsB)
	if shared := len(both) - len(distinct(both)); shared > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("A and B share %s, which hides any difference between them.", display.Count(shared, "record")))
	}
	return c, nil
}

// check refuses a side whose scores cannot be pooled.
func (s Side) check() error {
	if len(s.Records) == 0 {
		return fmt.Errorf("%s holds no records", display.Line(s.Name))
	}
	lastID := map[string]string{}
	for _, r := range s.Records {
		lastID[fmt.Sprintf("%s, tuning %s", machineOf(r), r.Config.Tuning())] = r.ID
	}
	if len(lastID) == 1 {
		return nil
	}
	var setups []string
	for _, setup := range slices.Sorted(maps.Keys(lastID)) {
		setups = append(setups, fmt.Sprintf("%s (last record %s)", setup, lastID[setup]))
	}
	return fmt.Errorf("%s mixes %d machines or tunings, whose scores cannot be pooled; give a label, a record id or a file that has just one:%s",
		display.Line(s.Name), len(setups), indentedList("", setups))
}

func (s Side) pools() map[Subject]pool {
	pools := map[Subject]pool{}
	for _, record := range s.Records {
		for _, score := range record.Scores() {
			subject := Subject{score.Series, score.Mode, score.FuzzersUsed}
			pools[subject] = append(pools[subject], score)
		}
	}
	return pools
}

func (s Side) info(unmatched []Subject) SideInfo {
	first := s.Records[0]
	return SideInfo{s.Name, machineOf(first).String(), first.Config.Tuning(), len(s.Records), unmatched}
}

func subjects[V any](m map[Subject]V) []Subject {
	return append([]Subject{}, slices.SortedFunc(maps.Keys(m), Subject.compare)...)
}

// pair maps each subject of A that can be compared to its counterpart in B.
func pair(a, b []Subject, sameMachine bool) map[Subject]Subject {
	multicore := func(subjects []Subject, series results.Series) []Subject {
		return slices.DeleteFunc(slices.Clone(subjects), func(s Subject) bool {
			return s.Series != series || s.Mode != results.Multicore
		})
	}
	pairs := map[Subject]Subject{}
	for _, subject := range a {
		if _, found := slices.BinarySearchFunc(b, subject, Subject.compare); found {
			pairs[subject] = subject
		} else if !sameMachine && subject.Mode == results.Multicore {
			if others := multicore(b, subject.Series); len(others) == 1 && len(multicore(a, subject.Series)) == 1 {
				pairs[subject] = others[0]
			}
		}
	}
	return pairs
}

func nothingInCommon(a, b SideInfo) error {
	reason := "their series differ, and scores of different engines, targets, handoffs or workloads say nothing about the machines"
	for _, subject := range a.Unmatched {
		if slices.ContainsFunc(b.Unmatched, func(s Subject) bool { return s.Series == subject.Series }) {
			reason = "their modes or numbers of fuzzers differ"
		}
	}
	if len(a.Unmatched) == 0 || len(b.Unmatched) == 0 {
		reason = "one of them holds none"
	}
	return fmt.Errorf("%s and %s have no measurement in common: %s%s%s", display.Line(a.Name), display.Line(b.Name), reason,
		indentedList("A has ", a.Unmatched), indentedList("B has ", b.Unmatched))
}

// indentedList continues an error message with a line for each of the first items.
func indentedList[T any](prefix string, items []T) string {
	const most = 20
	var list strings.Builder
	for _, item := range items[:min(len(items), most)] {
		fmt.Fprintf(&list, "\n  %s%s", prefix, display.Line(fmt.Sprint(item)))
	}
	if len(items) > most {
		fmt.Fprintf(&list, "\n  and %d more", len(items)-most)
	}
	return list.String()
}

// noteMixture says so where a side's records were not all made alike.
func (c *Comparison) noteMixture(side string, records []*results.Record, known facts) {
	mixed := known.mixed()
	if slices.ContainsFunc(records, func(r *results.Record) bool { return r.Config.Label != records[0].Config.Label }) {
		mixed = append(mixed, "config.label")
	}
	if len(mixed) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%s mixes records that differ in %s.", side, strings.Join(mixed, ", ")))
	}
}
