// Package replayreport presents the results of a replay. Names and reports come from
// anywhere, and stay text in every format.
package replayreport

import (
	"fmt"
	"strings"

	"execbench/harness"
	"execbench/internal/display"
)

// Report is the results of one target.
type Report struct {
	Target string
	Inputs []harness.Replayed
}

// Count returns the number of inputs with a verdict.
func (r *Report) Count(verdict harness.Verdict) (n int) {
	for _, input := range r.Inputs {
		if input.Verdict == verdict {
			n++
		}
	}
	return n
}

// Totals sums the report up in a sentence.
func (r *Report) Totals() string {
	if len(r.Inputs) == 0 {
		return "There are no inputs to replay."
	}
	text := fmt.Sprintf("%s: %d passed, %d crashed, %d hung", display.Count(len(r.Inputs), "input"),
		r.Count(harness.Passed), r.Count(harness.Crashed), r.Count(harness.Hung))
	if refused := r.Count(harness.Refused); refused > 0 {
		text += fmt.Sprintf(", %d refused", refused)
	}
	text += "."
	erring := 0
	for _, input := range r.Inputs {
		if input.Verdict == harness.Passed && input.Detail != "" {
			erring++
		}
	}
	if erring > 0 {
		text += fmt.Sprintf(" On %s the target exited with an error, which is no crash.", display.Count(erring, "input"))
	}
	return text
}

// Label is an input's verdict in a word or two.
func Label(input harness.Replayed) string {
	label := strings.ToUpper(string(input.Verdict))
	if input.Flaky() {
		return label + " (flaky)"
	}
	return label
}

// Detail says what happened to an input, and how often.
func Detail(input harness.Replayed) string {
	if input.Failures == 0 {
		return input.Detail
	}
	return fmt.Sprintf("%s (failed %d of %d attempts)", input.Detail, input.Failures, input.Attempts)
}
