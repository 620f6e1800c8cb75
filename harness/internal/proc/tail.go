package proc

import (
	"io"
	"os"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// tailSize is how much of a process's output is kept: enough for a sanitizer's report.
const tailSize = 32 << 10

// Tail drains a process's output, so that it never blocks, and keeps the end in constant memory.
type Tail struct {
	// Writer is for the process. Close it once that has started.
	Writer *os.File
	reader *os.File
	kept   []byte
	done   chan struct{}
}

// NewTail starts draining.
func NewTail() (*Tail, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	t := &Tail{Writer: writer, reader: reader, kept: make([]byte, 0, 2*tailSize), done: make(chan struct{})}
	go t.drain(reader)
	return t, nil
}

func (t *Tail) drain(reader io.ReadCloser) {
	defer close(t.done)
	for {
		if len(t.kept) == cap(t.kept) {
			t.kept = t.kept[:copy(t.kept, t.kept[tailSize:])]
		}
		n, err := reader.Read(t.kept[len(t.kept):cap(t.kept)])
		if t.kept = t.kept[:len(t.kept)+n]; err != nil {
			_ = reader.Close()
			return
		}
	}
}

// Text ends the draining and returns the output as plain text. Call it once the process has ended.
func (t *Tail) Text() string {
	const stragglers = 100 * time.Millisecond
	_ = t.Writer.Close()
	_ = t.reader.SetReadDeadline(time.Now().Add(stragglers))
	<-t.done
	return plain(string(t.kept[max(len(t.kept)-tailSize, 0):]))
}

// plain drops terminal codes and whatever else is not text.
func plain(output string) string {
	if strings.Contains(output, "\x1b") {
		output = regexp.MustCompile(`\x1b(\[[0-9;?]*[A-Za-z]|[()][A-Z0-9])`).ReplaceAllString(output, "")
	}
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, output))
}

// Quote presents the last lines of output under a heading, to end an error message. It is empty if they are.
func Quote(heading, output string) string {
	const mostLines, longestLine = 12, 300
	// When the Go runtime gives up, it says why and then lists its stacks, whatever GOTRACEBACK says.
	if stacks := regexp.MustCompile(`(?m)^(runtime stack:|goroutine \d+ gp=)`).FindStringIndex(output); stacks != nil {
		output = output[:stacks[0]]
	}
	var lines []string
	for line := range strings.Lines(output) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, strings.ToValidUTF8(line[max(len(line)-longestLine, 0):], ""))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return "\n" + heading + "\n  | " + strings.Join(lines[max(len(lines)-mostLines, 0):], "\n  | ")
}
