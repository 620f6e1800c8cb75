package main

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"

	"execbench/harness"
	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
	"execbench/results/table"
)

func (c *console) runDone(activity harness.Activity, run results.Run) {
	c.printf(" [*] %s, execs/s: %s", display.Line(describe(activity)), c.paint(green, fmt.Sprintf("%.2f", run.Rate())))
}

// summary prints each measurement's mean, the closing table, and what else there is to know.
func (c *console) summary(record *results.Record, precision float64) {
	header := []string{"target", "mode", "handoff", "fuzzers", "execs/s", "95% CI", "runs", "per fuzzer"}
	if record.Config.PriceUSDPerHour != nil {
		header = append(header, "execs per dollar")
	}
	var rows [][]string
	for _, score := range record.Scores() {
		summary := stats.Summarize(score.Measurement)
		c.printf(" [*] Average execs/sec for %s across all runs was: %s", scoreName(score), c.paint(green, summary.String()))
		interval := "-"
		if percent, known := summary.Precision(); known {
			interval = fmt.Sprintf("± %.1f%%", percent)
		}
		row := []string{
			score.Series.Target, score.Mode, score.Handoff, strconv.Itoa(score.FuzzersUsed), display.Number(score.ExecsPerSec),
			interval, strconv.Itoa(summary.Runs), display.Number(score.ExecsPerSec / float64(score.FuzzersUsed)),
		}
		if perDollar, priced := record.Config.ExecsPerDollar(score.ExecsPerSec); priced {
			row = append(row, display.Large(perDollar))
		}
		rows = append(rows, row)
	}
	c.printf("")
	_ = display.Table(c.out, header, rows)
	for _, score := range record.Scores() {
		c.details(scoreName(score), score, precision)
		c.warnings(scoreName(score), score.Warnings)
	}
}

func scoreName(score results.Score) string {
	return score.Mode + " " + display.Line(score.Series.Target)
}

// details prints what ended a measurement, and what it counted besides execs.
func (c *console) details(name string, score results.Score, precision float64) {
	switch {
	case score.EndedBy == results.EndedByPrecision:
		c.printf(" [*] %s: reached the precision of %g%% after %s", name, precision, display.Count(len(score.Runs), "run"))
	case score.EndedBy == results.EndedByMaxTime && precision > 0:
		c.printf(" [*] %s: --max-time was up before the precision of %g%% was reached", name, precision)
	case score.EndedBy == results.EndedByMaxTime:
		c.printf(" [*] %s: --max-time was up after %s", name, display.Count(len(score.Runs), "run"))
	}
	if score.Edges != nil {
		c.printf(" [*] %s: edges %d, crashes %d, hangs %d", name, *score.Edges, *score.Crashes, *score.Hangs)
	}
	for _, event := range slices.Sorted(maps.Keys(score.Events)) {
		execs := float64(score.Events[event])
		c.printf(" [*] %s: event %s in %s execs (%.3g%%)", name, display.Line(event), display.Number(execs), 100*execs/float64(score.ExecsTotal))
	}
}

func (c *console) warnings(name string, warnings []results.Warning) {
	for _, warning := range warnings {
		c.printf(" %s %s: %s", c.paint(yellow, "[!] Warning ("+warning.Code+"),"), name, display.Line(warning.Message))
	}
}

// worthSubmitting reports whether every score is a steady one of a target that others have too.
func worthSubmitting(records ...*results.Record) bool {
	unfit := func(score results.Score) bool {
		own := score.Edges != nil
		return own || score.Disturbed() || score.HasWarning(results.WarnShort)
	}
	return !slices.ContainsFunc(records, func(record *results.Record) bool { return slices.ContainsFunc(record.Scores(), unfit) })
}

// saved says where results have gone and, if they are fit for it, how to submit them.
func (c *console) saved(resultsPath, what string, notes []string, fit bool) {
	c.note(fmt.Sprintf("Saved %s in %s.", what, resultsPath))
	for _, note := range notes {
		c.note(note)
	}
	if _, err := os.Stat(table.Path(resultsPath)); fit && err == nil {
		c.note(fmt.Sprintf("To submit: git add %s %s, commit, and open a pull request.", resultsPath, table.Path(resultsPath)))
	}
}
