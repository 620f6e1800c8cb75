package report

import (
	"cmp"
	"fmt"
	"slices"

	"execbench/internal/display"
	"execbench/results"
	"execbench/results/stats"
)

// scoreTable lists every measurement. Its rows stay within their series however they are sorted.
type scoreTable struct {
	Groups []rowGroup
	// A column that no row fills is left out.
	HasRuns, HasPrices, HasDates bool
}

type rowGroup struct {
	Series results.Series
	Rows   []scoreRow
}

type scoreRow struct {
	results.Score
	Summary stats.Summary
	// Precision and PerDollar are nil where unknown.
	Precision, PerDollar *float64
	Date                 string
}

func newScoreRow(score results.Score) scoreRow {
	row := scoreRow{Score: score, Summary: stats.Summarize(score.Measurement), Date: date(score.Record)}
	if precision, ok := row.Summary.Precision(); ok {
		row.Precision = &precision
	}
	if execs, ok := score.Record.Config.ExecsPerDollar(row.Summary.Mean); ok {
		row.PerDollar = &execs
	}
	return row
}

func newScoreTable(order []results.Series, scores []results.Score) scoreTable {
	var table scoreTable
	rows := map[results.Series][]scoreRow{}
	for _, score := range scores {
		row := newScoreRow(score)
		rows[score.Series] = append(rows[score.Series], row)
		table.HasRuns = table.HasRuns || row.Summary.Runs > 0
		table.HasPrices = table.HasPrices || row.PerDollar != nil
		table.HasDates = table.HasDates || row.Date != ""
	}
	for _, series := range order {
		slices.SortStableFunc(rows[series], func(a, b scoreRow) int { return cmp.Compare(b.Summary.Mean, a.Summary.Mean) })
		table.Groups = append(table.Groups, rowGroup{series, rows[series]})
	}
	return table
}

// warningCard gathers the warnings of one code.
type warningCard struct {
	Code       string
	Disturbing bool
	Items      []warningItem
}

type warningItem struct {
	code             string
	Message, Subject string
}

func warningCards(scores []results.Score) []warningCard {
	var items []warningItem
	for _, s := range scores {
		for _, warning := range s.Warnings {
			subject := fmt.Sprintf("%s · %s · %s, %s · record %s",
				s.Record.Hardware.CPUModel, s.Series, s.Mode, display.Count(s.FuzzersUsed, "fuzzer"), s.Record.ID)
			items = append(items, warningItem{warning.Code, warning.Message, subject})
		}
	}
	var cards []warningCard
	for _, same := range groupBy(items, func(item warningItem) string { return item.code }) {
		alone := results.Measurement{Warnings: []results.Warning{{Code: same[0].code}}}
		cards = append(cards, warningCard{same[0].code, alone.Disturbed(), same})
	}
	slices.SortStableFunc(cards, func(a, b warningCard) int { return trueFirst(a.Disturbing, b.Disturbing) })
	return cards
}
