package replayreport

import (
	"fmt"
	"html"
	"io"
	"strings"

	"execbench/harness"
	"execbench/internal/display"
)

// GitHub drops a step's summary that is over 1 MiB.
const (
	mostListed    = 50
	longestReport = 8 << 10
)

// WriteMarkdown writes the totals, and a folded section for each input that did not pass.
func (r *Report) WriteMarkdown(w io.Writer) error {
	var text strings.Builder
	fmt.Fprintf(&text, "### Replay of <code>%s</code>\n\n%s\n\n", literal(r.Target), r.Totals())
	listed := 0
	for _, input := range r.Inputs {
		if input.Verdict == harness.Passed {
			continue
		}
		if listed++; listed > mostListed {
			continue
		}
		// Markdown is not read inside an HTML block, which lasts until a blank line.
		report := strings.ToValidUTF8(input.Report[:min(len(input.Report), longestReport)], "")
		fmt.Fprintf(&text, "<details><summary><b>%s</b> <code>%s</code>: %s</summary><pre>%s</pre></details>\n\n",
			Label(input), literal(input.Path), literal(Detail(input)), strings.ReplaceAll(html.EscapeString(report), "\n", "&#10;"))
	}
	if listed > mostListed {
		fmt.Fprintf(&text, "%d more are in the log.\n\n", listed-mostListed)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// literal spells all that HTML or Markdown could act on as character references.
func literal(text string) string {
	var out strings.Builder
	for _, r := range display.Line(text) {
		if strings.ContainsRune("&<>\"'`*[]|\\~!$", r) {
			fmt.Fprintf(&out, "&#%d;", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
