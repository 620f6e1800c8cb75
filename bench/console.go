package main

import (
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
	bar   *progressbar.ProgressBar
	width int
}

const barSteps = 1000

func newConsole(out io.Writer) *console {
	c := &console{out: out}
	file, isFile := out.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return c
	}
	c.colour = os.Getenv("NO_COLOR") == ""
	if c.width, _, _ = term.GetSize(int(file.Fd())); c.width == 0 {
		c.width = 80
	}
	c.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(20),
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
		c.printf("     %s", c.paint(faint, strings.TrimRight(display.Line(line), " ")))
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
	text := []rune(display.Line(describe(p.Activity)))
	if p.Left > 0 {
		text = append([]rune(fmt.Sprintf("%v left, ", p.Left.Round(time.Second))), text...)
	}
	const barRoom = 34
	c.bar.Describe(string(text[:min(len(text), max(c.width-barRoom, 0))]))
	_ = c.bar.Set(min(int(p.Done*barSteps), barSteps-1)) // A full bar would not draw again.
}

func describe(a harness.Activity) string {
	text := a.Mode + " " + a.Target
	if a.Mode == results.Multicore {
		text += " (" + display.Count(a.Fuzzers, "fuzzer") + ")"
	}
	if a.Runs == 0 {
		return fmt.Sprintf("%s run %d", text, a.Run)
	}
	return fmt.Sprintf("%s run %d of %d", text, a.Run, a.Runs)
}
