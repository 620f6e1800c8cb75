package replayreport

import (
	"fmt"
	"html"
	"io"
	"regexp"
	"strings"

	"execbench/harness"
	"execbench/internal/display"
)

// GitHub drops a step's summary that is over 1 MiB, and other commands may share it.
const (
	mostListed    = 50
	mostBytes     = 512 << 10
	longestReport = 8 << 10
)

// WriteMarkdown writes the totals, and a folded section for each input that did not pass.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var text strings.Builder
	// What is in the file may end without a blank line.
	fmt.Fprintf(&text, "\n### Replay of <code>%s</code>\n\n%s\n\n", literal(r.Target), r.Totals())
	listed, leftOut := 0, 0
	for _, input := range r.Inputs {
		switch {
		case input.Verdict == harness.Passed:
		case listed == mostListed || text.Len() > mostBytes:
			leftOut++
		default:
			listed++
			// Markdown is not read inside an HTML block, which lasts until a blank line.
			report := strings.NewReplacer("\n", "&#10;", "\r", "").Replace(html.EscapeString(excerpt(input.Report)))
			fmt.Fprintf(&text, "<details><summary><b>%s</b> <code>%s</code>: %s</summary><pre>%s</pre></details>\n\n",
				Label(input), literal(input.Path), literal(Detail(input)), report)
		}
	}
	if leftOut > 0 {
		fmt.Fprintf(&text, "The log has %d more.\n\n", leftOut)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// excerpt shortens a chatty target's output to the start of the sanitizer's or Go's report, or else to its end.
func excerpt(output string) string {
	start := max(len(output)-longestReport, 0)
	if start > 0 {
		if found := regexp.MustCompile(`(?m)^(==\d+==|WARNING: \w+Sanitizer|panic: |fatal error: |\S+ runtime error: )`).FindStringIndex(output); found != nil {
			start = min(start, found[0])
		}
	}
	return strings.ToValidUTF8(output[start:min(len(output), start+longestReport)], "")
}

// literal spells all that HTML or Markdown could act on as character references.
func literal(text string) string {
	var out strings.Builder
	for _, r := range display.Line(text) {
		if strings.ContainsRune("&<>\"'`*_[]|\\~!$", r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
