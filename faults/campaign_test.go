//go:build linux

package faults

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

var (
	full = flag.Bool("full", false, "run the whole campaign, not its quick part")
	seed = flag.Uint64("seed", 1, "seed for the choice of setups and moments")
)

// outcome is what became of the measurement in a trial.
type outcome string

const (
	scored   outcome = "scored"   // All runs are stored, with no sign of a disturbance.
	flagged  outcome = "flagged"  // All runs are stored, with a warning.
	cutShort outcome = "cut"      // Only the runs before the fault are stored.
	unscored outcome = "unscored" // Nothing is stored.
	printed  outcome = "printed"  // The record is on the output in place of the disk.
	skipped  outcome = "skipped"
	failed   outcome = "FAILED"
)

// pace says which trials may run beside one.
type pace int

const (
	inTurn   pace = iota // first; a few at a time in the quick part
	together             // then all at once, as they are long
	alone                // last, as they overload the machine
)

type fault struct {
	// kind is its row in the table, and variant tells it from others of its kind.
	kind, variant string
	// setups lists those that it applies to; nil means all.
	setups   []setup
	pace     pace
	fullOnly bool
	run      func(*sandbox) outcome
}

type trial struct {
	fault
	setup setup
}

func (t trial) name() string {
	return strings.Join(strings.Fields(t.kind+" "+t.variant+" under "+t.setup.name), "_")
}

// plan gives the same trials for the same flags, in the sandboxes too.
func plan() (trials []trial) {
	random := rand.New(rand.NewPCG(*seed, 0))
	for _, f := range slices.Concat(signalFaults(random), suspensionFaults(random), outputFaults(), diskFaults(),
		limitFaults(), confinementFaults(), loadFaults(), targetFaults()) {
		chosen := f.setups
		if chosen == nil {
			chosen = setups
		}
		if !*full && f.fullOnly {
			continue
		} else if !*full {
			chosen = []setup{pick(random, chosen)}
		}
		for _, s := range chosen {
			trials = append(trials, trial{f, s})
		}
	}
	return trials
}

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func TestCampaign(t *testing.T) {
	counts := runTrials(t, plan())
	if !inSandbox() && testing.Verbose() {
		counts.print(t)
	}
}

func runTrials(t *testing.T, trials []trial) *tally {
	counts := &tally{byKind: map[string]map[outcome]int{}}
	if inSandbox() {
		for _, tr := range trials {
			t.Run(tr.name(), func(t *testing.T) { fmt.Println(outcomePrefix + tr.run(enterSandbox(t, tr.setup))) })
		}
		return counts
	}
	requireNamespaces(t)
	tools := buildTools(t)
	run := func(tr trial) {
		t.Run(tr.name(), func(t *testing.T) {
			result := skipped
			defer func() {
				if t.Failed() {
					result = failed
				}
				counts.add(tr.kind, result)
			}()
			result = runInSandbox(t, tools)
		})
	}
	runAll := func(p pace, atOnce int) {
		var group sync.WaitGroup
		turns := make(chan struct{}, atOnce)
		for _, tr := range withPace(trials, p) {
			turns <- struct{}{}
			group.Go(func() { run(tr); <-turns })
		}
		group.Wait()
	}
	if *full {
		runAll(inTurn, 1) // A neighbour's load gets a score flagged, which would hide that the fault did not.
	} else {
		runAll(inTurn, 3) // Trials wait about as much as they work.
	}
	runAll(together, len(trials))
	runAll(alone, 1)
	return counts
}

func withPace(trials []trial, p pace) []trial {
	return slices.DeleteFunc(slices.Clone(trials), func(tr trial) bool { return tr.pace != p })
}

// tally counts the outcomes of each kind of fault.
type tally struct {
	mutex  sync.Mutex
	byKind map[string]map[outcome]int
}

func (c *tally) add(kind string, o outcome) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.byKind[kind] == nil {
		c.byKind[kind] = map[outcome]int{}
	}
	c.byKind[kind][o]++
}

func (c *tally) print(t *testing.T) {
	columns := []outcome{scored, flagged, cutShort, unscored, printed, skipped, failed}
	table := tablewriter.NewTable(os.Stdout, tablewriter.WithHeaderAutoFormat(tw.Off))
	header := []any{"fault", "trials"}
	for _, column := range columns {
		header = append(header, string(column))
	}
	table.Header(header...)
	var rows [][]any
	addRow := func(kind string, counts map[outcome]int) {
		row, trials := []any{kind, nil}, 0
		for _, column := range columns {
			row, trials = append(row, counts[column]), trials+counts[column]
		}
		row[1] = trials
		rows = append(rows, row)
	}
	all := map[outcome]int{}
	for _, kind := range slices.Sorted(maps.Keys(c.byKind)) {
		addRow(kind, c.byKind[kind])
		for o, count := range c.byKind[kind] {
			all[o] += count
		}
	}
	addRow("all", all)
	must(t, table.Bulk(rows))
	must(t, table.Render())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
