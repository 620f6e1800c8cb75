// Package textenc recognises the encodings in which editors and shells save text.
package textenc

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// BOM is the byte order mark, as it reads once the text is UTF-8.
const BOM = "\uFEFF"

// HeadSize is how much of a file's start Detect looks at.
const HeadSize = 4

// Detect returns the kind of UTF-16 that a file is in, or nil for UTF-8.
// A byte order mark passes through the encoding like any other character.
func Detect(head []byte) encoding.Encoding {
	// Without a mark, UTF-16 shows by the zero halves of its first two characters.
	asciiFrom := func(i int) bool {
		return len(head) >= HeadSize && head[i] != 0 && head[i+2] != 0 && head[1-i] == 0 && head[3-i] == 0
	}
	switch {
	case bytes.HasPrefix(head, []byte{0xff, 0xfe}), asciiFrom(0):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(head, []byte{0xfe, 0xff}), asciiFrom(1):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
