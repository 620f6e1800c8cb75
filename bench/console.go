package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"execbench/harness"
	"execbench/internal/display"
	"execbench/results"
)

// The colours that a console uses, as SGR codes.
const (
	green  = "32"
	yellow = "33"
	red    = "31"
	faint  = "2"
)

// console prints lines and, on a terminal, keeps a progress bar below them.
type console struct {
	out    io.Writer
	colour bool
	// bar is nil off a terminal.
	bar *progressbar.ProgressBar
	// captionRoom is the columns that the bar leaves.
	captionRoom int
}

const barSteps = 1000

func newConsole(out io.Writer) *console {
	c := &console{out: out}
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return c
	}
	c.colour = os.Getenv("NO_COLOR") == ""
	columns, _, _ := term.GetSize(int(file.Fd()))
	columns = cmp.Or(columns, 80)
	const longestBar, percentRoom = 20, 12
	barWidth := min(max(columns/8, 1), longestBar)
	c.captionRoom = max(columns-barWidth-percentRoom, 0)
	c.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(barWidth),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	return c
}

func (c *console) paint(colour, text string) string {
	if !c.colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

// printf prints a line. Its arguments must be safe for a terminal.
func (c *console) printf(format string, args ...any) {
	c.clearBar()
	fmt.Fprintf(c.out, format+"\n", args...)
}

// note prints any text as a line in the manner of AFL++'s tools.
func (c *console) note(text string) { c.printf(" [*] %s", display.Line(text)) }

// quote prints any text, line by line, set in from the margin.
func (c *console) quote(text string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(display.Line(line), " "); line != "" {
			line = "     " + c.paint(faint, line)
		}
		c.printf("%s", line)
	}
}

func (c *console) clearBar() {
	if c.bar != nil {
		_ = c.bar.Clear()
	}
}

func (c *console) progress(p harness.Progress) {
	if c.bar == nil {
		return
	}
	// What changes comes first, as a narrow terminal cuts off the end.
	caption := runName(p.Activity) + ", " + display.Line(measurementName(p.Activity))
	if p.Left > 0 {
		caption = fmt.Sprintf("%v left, %s", max(p.Left.Round(time.Second), time.Second), caption)
	}
	c.bar.Describe(fmt.Sprintf("%.*s", c.captionRoom, caption))
	_ = c.bar.Set(min(int(p.Done*barSteps), barSteps-1)) // A full bar would not draw again.
}

func describe(a harness.Activity) string { return measurementName(a) + " " + runName(a) }

func measurementName(a harness.Activity) string {
	if a.Mode == results.Multicore {
		return fmt.Sprintf("%s %s (%s)", a.Mode, a.Target, display.Count(a.Fuzzers, "fuzzer"))
	}
	return a.Mode + " " + a.Target
}

func runName(a harness.Activity) string {
	if a.Runs == 0 {
		return fmt.Sprintf("run %d", a.Run)
	}
	return fmt.Sprintf("run %d of %d", a.Run, a.Runs)
}
