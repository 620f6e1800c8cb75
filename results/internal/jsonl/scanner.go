// Package jsonl finds the JSON objects in a results file, and appends to one.
//
// A JSON decoder cannot go on after a syntax error, but one torn line must not cost
// the records after it. So the scanner only matches brackets, and uses the layout
// to tell where a damaged object ends: a new object that is indented no further.
package jsonl

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"execbench/results/internal/textenc"
)

// Limits on one object. A usual record takes 2 KiB and 7 levels.
const (
	MaxSize  = 16 << 20
	MaxDepth = 64
	// maxSkip bounds the search for the end of a refused line, which may have none.
	maxSkip = 16 * MaxSize
)

// Damage that callers tell apart.
var (
	ErrTooLarge = fmt.Errorf("the record or line is over the limit of %d MiB", MaxSize>>20)
	ErrTooDeep  = fmt.Errorf("the record is nested deeper than the limit of %d levels", MaxDepth)

	errTorn      = errors.New("torn record: it stops before its closing brace; mend or delete it")
	errOpenArray = errors.New("torn array: it stops before its closing bracket, so records may be missing")
)

// Conflict is a marker line that git left. Its value is the marker's character.
type Conflict byte

// The markers, in their order. The base section is there only in diff3 style.
const (
	ConflictStart  Conflict = '<'
	ConflictBase   Conflict = '|'
	ConflictMiddle Conflict = '='
	ConflictEnd    Conflict = '>'
)

const markerSize = 7

func (c Conflict) Error() string {
	return fmt.Sprintf("git conflict marker %s; `bench merge` on this file keeps both sides", bytes.Repeat([]byte{byte(c)}, markerSize))
}

// ConflictMarker returns the marker that a line starts with, or 0.
func ConflictMarker(line []byte) Conflict {
	if len(line) < markerSize || bytes.Count(line[:markerSize], line[:1]) != markerSize {
		return 0
	}
	switch c := Conflict(line[0]); c {
	case ConflictStart, ConflictBase, ConflictMiddle, ConflictEnd:
		return c
	}
	return 0
}

// Scanner yields the objects of a stream, also those inside a top-level array.
type Scanner struct {
	in        *bufio.Reader
	err       error // why the input ended
	line      int
	indent    int // of the current line
	arrayLine int // where the open array began, or 0
	object    []byte
	// recovery passes the rest of what was refused. It waits for the next call, so a refusal is quick.
	recovery func()
}

const bufferSize = 64 << 10

// NewScanner reads UTF-8 or UTF-16 from r.
func NewScanner(r io.Reader) *Scanner {
	s := &Scanner{in: bufio.NewReaderSize(r, bufferSize), line: 1}
	if utf16 := textenc.Detect(s.peek(textenc.HeadSize)); utf16 != nil {
		s.in, s.err = bufio.NewReaderSize(utf16.NewDecoder().Reader(s.in), bufferSize), nil
	}
	s.indent = s.indentAhead()
	return s
}

// Err returns the failure to read, if any, that ended the input.
func (s *Scanner) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

// Next returns the next object, valid until the next call, and the line that it starts on.
// At the end the error is io.EOF. After any other error, scanning can go on.
func (s *Scanner) Next() (object []byte, line int, err error) {
	if s.recovery != nil {
		s.recovery()
		s.recovery = nil
	}
	for {
		ahead := s.peek(1)
		line = s.line
		if len(ahead) == 0 {
			if line, s.arrayLine = s.arrayLine, 0; line != 0 && s.Err() == nil {
				return nil, line, errOpenArray
			}
			return nil, s.line, io.EOF
		}
		switch c := ahead[0]; {
		case c == '{':
			err = s.scanObject()
			return s.object, line, err
		case c == '\n':
			s.skipLine()
		case c == ' ', c == '\t', c == '\r', c == ',', c == 0x1a: // DOS's copy ends a file with 0x1a
			s.discard(1)
		case c == '[' && s.arrayLine == 0:
			s.arrayLine = line
			s.discard(1)
		case c == ']' && s.arrayLine != 0:
			s.arrayLine = 0
			s.discard(1)
		case string(s.peek(len(textenc.BOM))) == textenc.BOM: // also where files were joined
			s.discard(len(textenc.BOM))
		default:
			s.recovery = s.skipLine
			return nil, line, s.describeStray()
		}
	}
}

// describeStray says what stands where a record should.
func (s *Scanner) describeStray() error {
	const shown = 30
	text, _, _ := bytes.Cut(s.peek(max(shown, MaxDepth)), []byte("\n"))
	switch {
	case ConflictMarker(text) != 0:
		return ConflictMarker(text)
	case bytes.Count(text, []byte("[")) >= MaxDepth:
		return ErrTooDeep
	case bytes.IndexByte(text, 0) >= 0:
		return errors.New("not a record: zero bytes, as in a binary file, after a crash, or where UTF-16 and UTF-8 are mixed")
	}
	return fmt.Errorf("not a record: expected a JSON object, found %q", bytes.TrimSpace(text[:min(len(text), shown)]))
}

// scanObject copies the object at the cursor into s.object.
func (s *Scanner) scanObject() error {
	s.object = s.object[:0]
	indent, firstLine := s.indent, s.line
	refuse := func(err error) error {
		s.recovery = func() {
			for s.skipLine(); s.line > firstLine+1 && !s.atBoundary(indent); {
				s.skipLine()
			}
		}
		return err
	}
	var nesting brackets
	for {
		if len(s.peek(1)) == 0 {
			return errTorn
		}
		chunk, _, endsLine := bytes.Cut(s.peek(s.in.Buffered()), []byte("\n"))
		n := nesting.advance(chunk)
		s.object = append(s.object, chunk[:n]...)
		s.discard(n)
		switch {
		case len(s.object) > MaxSize:
			return refuse(ErrTooLarge)
		case nesting.depth == 0:
			return nil
		case nesting.depth > MaxDepth:
			return refuse(ErrTooDeep)
		case endsLine && nesting.inString:
			return refuse(errTorn)
		case endsLine:
			s.object = append(s.object, '\n')
			if s.skipLine(); s.atBoundary(indent) {
				return errTorn
			}
		}
	}
}

// brackets follows the nesting of JSON text across chunks.
type brackets struct {
	depth             int
	inString, escaped bool
}

// advance returns how much of chunk comes before the outermost bracket closes or the limit is passed.
func (b *brackets) advance(chunk []byte) int {
	i := 0
	if b.escaped && len(chunk) > 0 {
		i, b.escaped = 1, false
	}
	for ; i < len(chunk); i++ {
		if b.inString {
			for ; i < len(chunk) && chunk[i] != '"'; i++ {
				if chunk[i] == '\\' {
					i++
				}
			}
			b.inString, b.escaped = i >= len(chunk), i > len(chunk)
			continue
		}
		switch chunk[i] {
		case '"':
			b.inString = true
		case '{', '[':
			if b.depth++; b.depth > MaxDepth {
				return i + 1
			}
		case '}', ']':
			if b.depth--; b.depth == 0 {
				return i + 1
			}
		}
	}
	return len(chunk)
}

// atBoundary reports whether the line at the cursor cannot belong to an object that began at indent.
func (s *Scanner) atBoundary(indent int) bool {
	ahead := s.peek(s.indent + markerSize)
	return len(ahead) <= s.indent || ConflictMarker(ahead) != 0 || s.indent <= indent && ahead[s.indent] == '{'
}

// skipLine moves the cursor to the start of the next line.
func (s *Scanner) skipLine() {
	for skipped := 0; len(s.peek(1)) > 0; {
		rest, _, found := bytes.Cut(s.peek(s.in.Buffered()), []byte("\n"))
		s.discard(len(rest))
		if found {
			s.discard(1)
			break
		}
		if skipped += len(rest); skipped > maxSkip {
			s.err = fmt.Errorf("line %d has no end in %d MiB; the rest is unread", s.line, maxSkip>>20)
			s.discard(s.in.Buffered())
		}
	}
	s.line++
	s.indent = s.indentAhead()
}

func (s *Scanner) indentAhead() int {
	const maxIndent = 1024
	n := 0
	for ; n < maxIndent; n++ {
		if ahead := s.peek(n + 1); len(ahead) <= n || ahead[n] != ' ' && ahead[n] != '\t' {
			break
		}
	}
	return n
}

// peek returns the next n bytes, or fewer at the end of the input.
func (s *Scanner) peek(n int) []byte {
	if s.err != nil {
		n = min(n, s.in.Buffered())
	}
	ahead, err := s.in.Peek(n)
	if err != nil {
		s.err = err
	}
	return ahead
}

// discard drops bytes that peek has returned, which cannot fail.
func (s *Scanner) discard(n int) { _, _ = s.in.Discard(n) }
