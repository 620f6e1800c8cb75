package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/guptarohit/asciigraph"
	"github.com/spf13/cobra"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

const (
	chartWidth  = 64
	chartHeight = 10
	chartSteps  = 8
)

// analyseStoredCurves is bench sweep --from.
func analyseStoredCurves(cmd *cobra.Command, files []string, asJSON bool) error {
	records, err := results.Load(cmd.InOrStdin(), files...)
	if err != nil {
		return err
	}
	curves := stats.Curves(records)
	if len(curves) == 0 {
		return errors.New("no curve in " + display.Line(strings.Join(files, ", ")) +
			": a curve needs multicore measurements of one machine, tuning, label and series with two or more numbers of fuzzers")
	}
	if asJSON {
		return printJSON(cmd.OutOrStdout(), curves)
	}
	return printCurves(cmd.OutOrStdout(), curves)
}

// printCurves shows each curve as a table, a chart and its verdicts.
func printCurves(w io.Writer, curves []stats.Curve) error {
	for i, curve := range curves {
		if i > 0 {
			fmt.Fprintln(w)
		}
		title := curve.Machine + ", tuning " + curve.Tuning
		if curve.Label != "" {
			title += ", label " + curve.Label
		}
		printLines(w, title, curve.String())
		if err := printPoints(w, curve); err != nil {
			return err
		}
		if chart := curveChart(curve); chart != "" {
			fmt.Fprintf(w, "\n%s\n\n", chart)
		}
		printLines(w, curveVerdicts(curve)...)
	}
	return nil
}

// printLines prints lines that may hold users' text.
func printLines(w io.Writer, lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(w, display.Line(line))
	}
}

// printUsedColumns prints a table without the columns that are empty in every row.
func printUsedColumns(w io.Writer, header []string, rows [][]string) error {
	for column := len(header) - 1; column >= 0; column-- {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		header = slices.Delete(header, column, column+1)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	return display.Table(w, header, rows)
}

// cellOf formats a value that may be unknown.
func cellOf(value *float64, format func(float64) string) string {
	if value == nil {
		return ""
	}
	return format(*value)
}

func wholePercent(fraction float64) string { return fmt.Sprintf("%.0f%%", fraction*100) }

func printPoints(w io.Writer, curve stats.Curve) error {
	var rows [][]string
	for _, point := range curve.Points {
		var interval, runs string
		if percent, ok := point.Precision(); ok {
			interval = fmt.Sprintf("± %.1f%%", percent)
		}
		if point.Runs > 0 {
			runs = strconv.Itoa(point.Runs)
		}
		rows = append(rows, []string{
			strconv.Itoa(point.Fuzzers), display.Number(point.Mean), interval, runs, display.Number(point.PerFuzzer),
			cellOf(point.Efficiency, wholePercent), cellOf(point.ExecsPerDollar, display.Large), pointMarks(curve, point),
		})
	}
	return printUsedColumns(w, []string{"Fuzzers", "Execs/s", "95% CI", "Runs", "Per fuzzer", "Efficiency", "Execs per $", "Note"}, rows)
}

func pointMarks(curve stats.Curve, point stats.Point) string {
	var marks []string
	if peak := curve.PeakFuzzers; peak != nil && *peak == point.Fuzzers {
		marks = append(marks, "peak")
	}
	if recommended := curve.RecommendedFuzzers; recommended != nil && *recommended == point.Fuzzers {
		marks = append(marks, "recommended")
	}
	if n := len(point.RecordIDs); n > 1 {
		marks = append(marks, "mean of "+display.Count(n, "record"))
	}
	for _, warning := range point.Warnings {
		marks = append(marks, warning.Code)
	}
	if !point.Counted {
		marks = append(marks, "not counted")
	}
	return strings.Join(marks, ", ")
}

// curveChart draws the points that count, joined by straight lines, on linear axes that start at zero.
func curveChart(curve stats.Curve) string {
	points := slices.DeleteFunc(slices.Clone(curve.Points), func(p stats.Point) bool { return !p.Counted })
	if len(points) < 2 || curve.Peak().Mean <= 0 {
		return ""
	}
	// Ticks are evenly spaced, so the axis runs on to a whole number of steps.
	last := points[len(points)-1].Fuzzers
	step := (last-1)/chartSteps + 1
	steps := (last-1)/step + 1
	axisEnd := float64(step) * float64(steps)
	totals := slices.Repeat([]float64{math.NaN()}, chartWidth-chartWidth%steps+1)
	columnOf := func(p stats.Point) int { return int(math.Round(float64(p.Fuzzers) / axisEnd * float64(len(totals)-1))) }
	for i, point := range points[1:] {
		from, to := columnOf(points[i]), columnOf(point)
		for column := from + 1; column < to; column++ {
			totals[column] = points[i].Mean + (point.Mean-points[i].Mean)*float64(column-from)/float64(to-from)
		}
	}
	// Where points share a column the highest shows, so that a narrow peak is not lost.
	for _, point := range points {
		if total := &totals[columnOf(point)]; math.IsNaN(*total) || point.Mean > *total {
			*total = point.Mean
		}
	}
	return asciigraph.Plot(totals, asciigraph.Height(chartHeight), asciigraph.LowerBound(0),
		asciigraph.YAxisValueFormatter(func(y float64) string { return display.Number(math.Round(y)) }),
		asciigraph.XAxisRange(0, axisEnd), asciigraph.XAxisTickCount(steps+1),
		asciigraph.Caption("execs/s against fuzzers"))
}

func curveVerdicts(curve stats.Curve) []string {
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if peak, best := curve.Peak(), curve.Recommended(); peak != nil {
		add("Peak: %s execs/s with %s.", display.Number(peak.Mean), display.Count(peak.Fuzzers, "fuzzer"))
		add("Recommended: %s, the fewest measured within 5%% of the peak: %s execs/s%s.",
			display.Count(best.Fuzzers, "fuzzer"), display.Number(best.Mean),
			cellOf(best.ExecsPerDollar, func(execs float64) string { return ", " + display.Large(execs) + " execs per dollar" }))
		if *curve.BaselineFuzzers != 1 {
			add("Efficiency is relative to %d fuzzers, for want of a point at 1.", *curve.BaselineFuzzers)
		}
	}
	switch {
	case curve.SMTGain != nil:
		add("SMT: %+.1f%% from a fuzzer per core (%d) to a fuzzer per thread (%d).", *curve.SMTGain*100, *curve.Cores, curve.Threads)
	case curve.Cores != nil && *curve.Cores < curve.Threads:
		add("SMT: unknown; it takes clean points at %d and %d fuzzers, with every CPU in use.", *curve.Cores, curve.Threads)
	}
	if collapse := curve.Collapse; collapse != nil {
		add("Collapse: from %d fuzzers on, the total stays under 80%% of the peak; %d keep only %s of it.",
			collapse.FromFuzzers, collapse.LastFuzzers, wholePercent(collapse.LastShare))
	}
	if !slices.ContainsFunc(curve.Points, func(p stats.Point) bool { return p.Runs > 0 }) {
		add("These records store no runs, so there are no intervals.")
	}
	for _, point := range curve.Points {
		for _, warning := range point.Warnings {
			add("Warning at %s: %s", display.Count(point.Fuzzers, "fuzzer"), cmp.Or(warning.Message, warning.Code))
		}
	}
	return append(lines, curve.Notes...)
}
