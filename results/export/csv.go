package export

import (
	"encoding/csv"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"

	"execbench/results"
)

type csvEncoder struct {
	writer  *csv.Writer
	columns []column
	fields  []string
}

func newCSVEncoder(w io.Writer) (encoder, error) {
	e := &csvEncoder{writer: csv.NewWriter(w), columns: columns()}
	for _, column := range e.columns {
		e.fields = append(e.fields, column.name)
	}
	return e, e.writer.Write(e.fields)
}

func (e *csvEncoder) encode(score results.Score) error {
	r := newRow(score)
	for i, column := range e.columns {
		e.fields[i] = csvField(column.kind, column.cell(r))
	}
	return e.writer.Write(e.fields)
}

func (e *csvEncoder) finish() error {
	e.writer.Flush()
	return e.writer.Error()
}

func csvField(k kind, c cell) string {
	if !c.known {
		return ""
	}
	switch k {
	case kindInteger:
		return strconv.FormatInt(c.integer, 10)
	case kindReal:
		return strconv.FormatFloat(c.real, 'f', -1, 64)
	case kindBoolean:
		return strconv.FormatBool(c.integer != 0)
	case kindTime:
		return time.UnixMicro(c.integer).UTC().Format(time.RFC3339Nano)
	}
	return asText(c.text)
}

// asText puts an apostrophe before text that a spreadsheet would evaluate. Some skip leading
// space first, and some take full-width signs for ASCII ones.
func asText(s string) string {
	trimmed := strings.TrimLeftFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if strings.IndexAny(trimmed, "=+-@＝＋－＠") == 0 || strings.IndexAny(s, "\t\r\n") == 0 {
		return "'" + s
	}
	return s
}
