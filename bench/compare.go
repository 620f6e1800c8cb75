package main

import (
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
