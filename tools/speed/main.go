//go:build linux

// Speed measures bench beside the bare kernel round trip and the installed peers, and
// prints the tables of docs/performance.md. Run it from the checkout, on an idle machine:
//
//	go run ./tools/speed [-rounds 9] [-seconds 2] [-only REGEXP]
//
// Both sides of a ratio run back to back in every round, so that a drifting machine
// favours neither. A goal whose peer is not installed is reported as not measured.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"

	"execbench/internal/display"
)

// goal is a ratio of two contenders' rates, and the least that it should be.
type goal struct {
	ours, theirs string
	least        float64
}

var goals = []goal{
	{"futex", "floor futex", 0.95},
	{"futex", "afl-fuzz persistent", 4},
	{"signal", "floor signal", 0.9},
	{"signal", "afl-fuzz persistent", 1},
	{"batch", "libFuzzer", 5},
	{"test-instr", "floor fork", 1},
	{"test-instr", "afl-fuzz fork", 2},
	{"futex, 2 fuzzers", "futex", 1.9},
	{"futex, 2 fuzzers", "floor futex, 2 CPUs", 0.95},
	{"afl-cc persistent", "afl-fuzz persistent", 1.1},
	{"afl-cc fork", "afl-fuzz fork", 1.1},
	{"Serve futex", "go test -fuzz", 5},
	{"Serve batch", "go test -fuzz", 5},
	{"futex with --keep", "futex", 0.98},
	{"futex with --dashboard", "futex", 0.98},
}

func main() {
	rounds := flag.Int("rounds", 9, "rounds of every contender")
	seconds := flag.Int("seconds", 2, "length of each run")
	only := flag.String("only", "", "measure only the goals, named \"ours / theirs\" or \"overhead\", that match")
	floor := flag.String("floor", "../shared/tools/floor.c", "source of the bare round trip")
	gate := flag.Int("gate", 0, "measure nothing else, but compare this machine with itself so many times")
	flag.Parse()
	if err := run(*rounds, *seconds, *gate, *only, *floor); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run(rounds, seconds, gate int, only, floor string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "speed-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // A temporary folder.
	lab := &lab{dir: dir, seconds: seconds, floor: floor}
	if err := lab.buildBench(); err != nil {
		return err
	}
	if gate > 0 {
		return lab.printFalseAlarms(gate)
	}
	chosen := slices.DeleteFunc(slices.Clone(goals), func(g goal) bool { return !wanted.MatchString(g.ours + " / " + g.theirs) })
	rates, err := race(lab.contenders(), chosen, rounds)
	if err != nil {
		return err
	}
	printGoals(chosen, rates)
	if wanted.MatchString("overhead") {
		return lab.printOverhead()
	}
	return nil
}

// race returns each contender's rate in each round.
func race(all []contender, chosen []goal, rounds int) (map[string][]float64, error) {
	field := slices.DeleteFunc(all, func(c contender) bool {
		if !slices.ContainsFunc(chosen, func(g goal) bool { return g.ours == c.name || g.theirs == c.name }) {
			return true
		}
		if c.build == nil {
			return false
		}
		err := c.build()
		if err != nil {
			fmt.Fprintf(os.Stderr, "leaving out %s: %v\n", c.name, err)
		}
		return err != nil
	})
	rates := map[string][]float64{}
	for round := range rounds {
		for _, c := range field {
			rate, err := c.measure()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			fmt.Fprintf(os.Stderr, "round %d: %s: %s\n", round+1, c.name, display.Number(rate))
			rates[c.name] = append(rates[c.name], rate)
		}
		slices.Reverse(field)
	}
	return rates, nil
}

func printGoals(chosen []goal, rates map[string][]float64) {
	fmt.Println("| bench | execs/s | against | execs/s | median ratio | range | goal | met |")
	fmt.Println("|---|--:|---|--:|--:|---|--:|---|")
	for _, g := range chosen {
		ours, theirs := rates[g.ours], rates[g.theirs]
		if ours == nil || theirs == nil {
			fmt.Printf("| %s | | %s | | | | %g | not measured |\n", g.ours, g.theirs, g.least)
			continue
		}
		ratios := make([]float64, len(ours))
		for i := range ratios {
			ratios[i] = ours[i] / theirs[i]
		}
		met := map[bool]string{true: "yes", false: "no"}[median(ratios) >= g.least]
		fmt.Printf("| %s | %s | %s | %s | %.2f | %.2f to %.2f | %g | %s |\n", g.ours, display.Number(median(ours)),
			g.theirs, display.Number(median(theirs)), median(ratios), slices.Min(ratios), slices.Max(ratios), g.least, met)
	}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
