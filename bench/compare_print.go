package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

func printComparison(w io.Writer, c *stats.Comparison) error {
	describe := func(letter string, side stats.SideInfo) string {
		return fmt.Sprintf("%s: %s (%s; %s, tuning %s)", letter, side.Name, display.Count(side.Records, "record"), side.Machine, side.Tuning)
	}
	printLines(w, describe("A", c.A), describe("B", c.B))
	for rest := c.Changes; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].Series == rest[0].Series {
			n++
		}
		printLines(w, "", rest[0].String())
		if err := printChanges(w, rest[:n]); err != nil {
			return err
		}
		rest = rest[n:]
	}
	if err := printDifferences(w, c.Differences); err != nil {
		return err
	}
	if remarks := comparisonRemarks(c); len(remarks) > 0 {
		fmt.Fprintln(w)
		printLines(w, remarks...)
	}
	return nil
}

// printChanges shows the changes of one series, and what they do to its price.
func printChanges(w io.Writer, changes []stats.Change) error {
	var rows [][]string
	var prices []string
	for _, change := range changes {
		rows = append(rows,
			[]string{changeName(change), "A " + sampleCell(change, change.A), changeVerdict(change)},
			[]string{"", "B " + sampleCell(change, change.B), changeEvidence(change)})
		if a, b := change.A.ExecsPerDollar, change.B.ExecsPerDollar; a != nil || b != nil {
			line := fmt.Sprintf("Execs per dollar, %s: A %s, B %s", changeName(change),
				cmp.Or(cellOf(a, display.Large), "has no price"), cmp.Or(cellOf(b, display.Large), "has no price"))
			if a != nil && b != nil && *a > 0 {
				line += " (" + signedPercent((*b / *a - 1)*100) + ")"
			}
			prices = append(prices, line)
		}
	}
	err := display.Table(w, []string{"Mode", "Execs/s", "B against A"}, rows)
	printLines(w, prices...)
	return err
}

func changeName(c stats.Change) string {
	switch {
	case c.A.Fuzzers != c.B.Fuzzers:
		return fmt.Sprintf("%s, %d vs %d fuzzers", c.Mode, c.A.Fuzzers, c.B.Fuzzers)
	case c.Mode == results.Singlecore:
		return c.Mode
	}
	return c.Mode + ", " + display.Count(c.A.Fuzzers, "fuzzer")
}

func sampleCell(change stats.Change, s stats.Sample) string {
	cell := display.Number(s.Mean)
	if percent, ok := s.Precision(); ok {
		cell += fmt.Sprintf(" ± %.1f%%", percent)
	}
	switch {
	case change.SampleUnit != nil:
		return cell + " (" + display.Count(s.Runs, *change.SampleUnit) + ")"
	case s.Runs > 0:
		return cell + " (" + display.Count(s.Runs, "run") + ")"
	}
	return cell
}

func signedPercent(percent float64) string { return fmt.Sprintf("%+.1f%%", percent) }

func changeVerdict(c stats.Change) string {
	size := cellOf(c.Percent, signedPercent)
	if c.Verdict == stats.Untested {
		size = cellOf(c.Ratio, func(ratio float64) string { return fmt.Sprintf("%.3f×", ratio) })
	}
	verdict := fmt.Sprintf("%s: %s", c.Verdict, cmp.Or(size, "no ratio"))
	if c.Disturbed() {
		return "DISTURBED, " + verdict
	}
	return verdict
}

func changeEvidence(c stats.Change) string {
	evidence := cellOf(c.P, func(p float64) string { return fmt.Sprintf("p = %.2g", p) })
	if c.Low != nil {
		evidence += fmt.Sprintf(", 95%% CI %s to %s", signedPercent(*c.Low), signedPercent(*c.High))
	}
	return evidence
}

func printDifferences(w io.Writer, differences []stats.Difference) error {
	if len(differences) == 0 {
		printLines(w, "", "No recorded fact about the machine, the system or the method differs.")
		return nil
	}
	var rows [][]string
	for _, d := range differences {
		rows = append(rows, []string{d.Fact, cmp.Or(firstFew(d.A), "unknown"), cmp.Or(firstFew(d.B), "unknown")})
	}
	fmt.Fprintln(w)
	return display.Table(w, []string{"What differs", "A", "B"}, rows)
}

// comparisonRemarks gathers the warnings, what was not compared, and each note once.
func comparisonRemarks(c *stats.Comparison) []string {
	var remarks, notes []string
	for _, change := range c.Changes {
		for i, sample := range []stats.Sample{change.A, change.B} {
			for _, warning := range sample.Warnings {
				remarks = append(remarks, fmt.Sprintf("Warning on %c, %s, %s (%s): %s",
					"AB"[i], change.Target, changeName(change), warning.Code, warning.Message))
			}
		}
		if change.A.Low != nil || change.B.Low != nil {
			notes = append(notes, "± is the 95% confidence interval of the mean.")
		}
		notes = append(notes, change.Notes...)
	}
	for i, side := range []stats.SideInfo{c.A, c.B} {
		for _, subject := range side.Unmatched {
			remarks = append(remarks, fmt.Sprintf("Only in %c, so not compared: %s", "AB"[i], subject))
		}
	}
	for _, note := range append(notes, c.Notes...) {
		if !slices.Contains(remarks, note) {
			remarks = append(remarks, note)
		}
	}
	return remarks
}
