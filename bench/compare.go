package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

func init() { subcommands = append(subcommands, newCompareCommand) }

func newCompareCommand() *cobra.Command {
	var (
		resultsFile string
		failSlower  float64
		asJSON      bool
	)
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Say whether B is faster or slower than A, and what differs between them",
		Long: `Compare every measurement that A and B have in common, and list the facts in which they differ.

A and B are each a results file ("-" is stdin), a label, or a record id or its unique beginning.
Labels and ids are looked up in --results. A significant result needs 4 or more runs a side;
4 or more invocations a side are better, since runs of one invocation understate noise.`,
		Example: `  bench --runs 10 --label before      # then change something
  bench --runs 10 --label after
  bench compare before after
  bench compare main.jsonl branch.jsonl --fail-slower 5`,
		Args: usageArgs(cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) error {
			gated := cmd.Flags().Changed("fail-slower")
			if gated && !(failSlower >= 0 && failSlower < 100) {
				return usageErrorf("--fail-slower takes a percentage from 0 to under 100, not %g", failSlower)
			}
			if args[0] == "" || args[1] == "" {
				return usageErrorf("A or B is empty; give a file, a label or a record id")
			}
			if len(slices.DeleteFunc([]string{args[0], args[1], resultsFile}, func(s string) bool { return s != "-" })) > 1 {
				return usageErrorf("only one of A, B and --results can be read from stdin")
			}
			comparison, err := compareSides(cmd, args, resultsFile)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), comparison)
			} else {
				err = printComparison(cmd.OutOrStdout(), comparison)
			}
			if err != nil || !gated {
				return err
			}
			return judgeSlowdown(cmd.ErrOrStderr(), comparison, failSlower)
		},
	}
	cmd.Flags().StringVar(&resultsFile, "results", defaultResultsFile, "look up labels and record ids in this `FILE`")
	cmd.Flags().Float64Var(&failSlower, "fail-slower", 0, "exit 3 if B is significantly more than `PERCENT` slower than A")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the comparison as JSON")
	return cmd
}

func compareSides(cmd *cobra.Command, names []string, resultsFile string) (*stats.Comparison, error) {
	stored := sync.OnceValues(func() ([]*results.Record, error) { return results.Load(cmd.InOrStdin(), resultsFile) })
	find := func(name string) ([]*results.Record, error) {
		if info, err := os.Stat(name); name == "-" || err == nil && !info.IsDir() {
			return results.Load(cmd.InOrStdin(), name)
		}
		records, err := stored()
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%q is not a file, and there is no %s in which to look it up as a label or record id", name, resultsFile)
		} else if err != nil {
			return nil, err
		}
		return findRecords(records, name, resultsFile)
	}
	var sides [2]stats.Side
	for i, name := range names {
		records, err := find(name)
		if err != nil {
			return nil, err
		}
		sides[i] = stats.Side{Name: name, Records: records}
	}
	return stats.Compare(sides[0], sides[1])
}

// findRecords picks the records with a label or, failing that, the one whose id is or begins with name.
func findRecords(records []*results.Record, name, file string) ([]*results.Record, error) {
	var labelled, prefixed []*results.Record
	var labels []string
	for _, record := range records {
		if label := record.Config.Label; label == name {
			labelled = append(labelled, record)
		} else if label != "" {
			labels = append(labels, strconv.Quote(label))
		}
		if strings.HasPrefix(record.ID, name) {
			prefixed = append(prefixed, record)
		}
	}
	if len(labelled) > 0 {
		return labelled, nil
	}
	var ids []string
	for _, record := range prefixed {
		if record.ID == name {
			return []*results.Record{record}, nil
		}
		ids = append(ids, strconv.Quote(record.ID))
	}
	switch ids = sortedOnce(ids); {
	case len(ids) == 1:
		return prefixed[:1], nil
	case len(ids) > 1:
		return nil, fmt.Errorf("%q begins %d record ids in %s: %s", name, len(ids), file, firstFew(ids))
	}
	hint := "it has no labels"
	if len(labels) > 0 {
		hint = "its labels are " + firstFew(sortedOnce(labels))
	}
	return nil, fmt.Errorf("%q is not a file, nor a label or record id in %s; %s", name, file, hint)
}

func sortedOnce(items []string) []string {
	slices.Sort(items)
	return slices.Compact(items)
}

func firstFew(items []string) string {
	const most = 4
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// judgeSlowdown is --fail-slower. What it cannot judge passes, but never in silence.
func judgeSlowdown(stderr io.Writer, comparison *stats.Comparison, percent float64) error {
	cannotJudge := func(what, why string) {
		printLines(stderr, fmt.Sprintf("bench: WARNING: --fail-slower COULD NOT JUDGE %s: %s", what, why))
	}
	var failures []string
	for _, change := range comparison.Changes {
		what := fmt.Sprintf("%s, %s", change.Series, changeName(change))
		if slower, doubt := change.SlowerBy(percent); slower {
			failures = append(failures, display.Line(fmt.Sprintf("%s: %s (%s)", what, signedPercent(*change.Percent), changeEvidence(change))))
		} else if doubt != "" {
			cannotJudge(what, doubt)
		}
	}
	for _, subject := range comparison.A.Unmatched {
		cannotJudge(subject.String(), "B lacks it")
	}
	for _, subject := range comparison.B.Unmatched {
		cannotJudge(subject.String(), "A lacks it")
	}
	if len(failures) > 0 {
		return gateErrorf("B is over %g%% slower than A:\n  %s", percent, strings.Join(failures, "\n  "))
	}
	return nil
}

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
		printLines(w, "", rest[0].Series.String())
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
