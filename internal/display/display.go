// Package display formats numbers, users' text and tables for people to read.
package display

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/tw"
)

// Number rounds x and groups its digits: 1,234,568.
func Number(x float64) string {
	if x != math.Trunc(x) && math.Abs(x) < 100 {
		return strconv.FormatFloat(x, 'f', 2, 64)
	}
	digits := strconv.FormatFloat(math.Abs(x), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if x < 0 {
		return "-" + digits
	}
	return digits
}

// Large gives x to three digits with its scale in words: 1.8 billion.
func Large(x float64) string {
	scales := []struct {
		size float64
		name string
	}{{1e12, "trillion"}, {1e9, "billion"}, {1e6, "million"}}
	for _, scale := range scales {
		switch scaled := x / scale.size; {
		case scaled >= 100:
			return Number(scaled) + " " + scale.name
		case scaled >= 0.9995:
			return fmt.Sprintf("%.3g %s", scaled, scale.name)
		}
	}
	return Number(x)
}

// Count joins a number to a noun that takes an s in the plural: 1 run, 3 runs.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(float64(n)) + " " + noun + "s"
}

// Line makes users' text safe for one line of a terminal: control characters become spaces.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Table prints rows under a header. A column is right-aligned where every cell starts like a number.
func Table(w io.Writer, header []string, rows [][]string) error {
	align := make([]tw.Align, len(header))
	for i := range align {
		align[i] = tw.AlignRight
	}
	cells := make([][]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			cells[r] = append(cells[r], Line(cell))
			if cell != "" && strings.IndexAny(cell, "0123456789+-±") != 0 {
				align[i] = tw.AlignLeft
			}
		}
	}
	columns := tw.CellAlignment{PerColumn: align}
	table := tablewriter.NewTable(w,
		tablewriter.WithHeaderAutoFormat(tw.Off), tablewriter.WithHeaderAutoWrap(tw.WrapNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithHeaderAlignmentConfig(columns), tablewriter.WithRowAlignmentConfig(columns))
	table.Header(header)
	if err := table.Bulk(cells); err != nil {
		return err
	}
	return table.Render()
}
