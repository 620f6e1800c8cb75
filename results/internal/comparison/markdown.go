package comparison

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"execbench/internal/display"
)

// plain is text as a cell can hold it. Cells are compared in this form.
func plain(text string) string { return strings.TrimSpace(display.Line(text)) }

var entities = [...]struct {
	char rune
	name string
}{{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}}

// escape keeps text from being read as Markdown, HTML or the end of a cell.
func escape(text string) string {
	const special = "\\|`*_[]~$"
	if !strings.ContainsAny(text, special+"&<>") {
		return text
	}
	var out strings.Builder
next:
	for i, r := range text {
		for _, entity := range entities {
			if r == entity.char {
				out.WriteString(entity.name)
				continue next
			}
		}
		if strings.ContainsRune(special, r) && (r != '_' || !insideWord(text, i)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// insideWord reports whether the byte at i has a letter or digit on each side, where _ is no emphasis.
func insideWord(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i+1:])
	return unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit)
}

func unescape(text string) string {
	if !strings.ContainsAny(text, `\&`) {
		return text
	}
	const punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	var out strings.Builder
next:
	for i := 0; i < len(text); i++ {
		for _, entity := range entities {
			if strings.HasPrefix(text[i:], entity.name) {
				out.WriteRune(entity.char)
				i += len(entity.name) - 1
				continue next
			}
		}
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(punctuation, text[i+1]) >= 0 {
			i++
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

// splitRaw returns a table line's cells with their padding, or nil for a line without a bar.
func splitRaw(line string) []string {
	if !strings.Contains(line, "|") {
		return nil
	}
	line = strings.TrimPrefix(strings.TrimSpace(line), "|")
	cells := make([]string, 0, columnCount)
	start := 0
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '|':
			cells = append(cells, line[start:i])
			start = i + 1
		}
	}
	if start < len(line) {
		cells = append(cells, line[start:])
	}
	return cells
}

// split returns the text in a table line's cells, however an editor has padded them.
func split(line string) []string {
	cells := splitRaw(line)
	for i, cell := range cells {
		cells[i] = unescape(strings.TrimSpace(cell))
	}
	return cells
}

// isRule reports whether a line is the kind under a header. AFL++ drew it with = until 2024.
func isRule(line string) bool {
	return strings.TrimLeft(line, "|-=: \t\r\n") == "" && strings.Contains(line, "|") && strings.ContainsAny(line, "-=")
}

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-utf8.RuneCountInString(text)))
}
