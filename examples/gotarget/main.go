// Gotarget is a Go function as a fuzzing target: a parser of "name=value" lines with a
// bug for bench to find.
//
//	go build -o settings ./examples/gotarget
//	bench --target ./settings --seeds examples/gotarget/seeds --handoff batch --passes 1 --no-save
//	bench replay --target ./settings
package main

import (
	"bytes"

	"execbench/target"
)

func main() {
	target.Serve(func(data []byte) {
		for line := range bytes.Lines(data) {
			parse(bytes.TrimSpace(line))
		}
	})
}

func parse(line []byte) {
	name, value, found := bytes.Cut(line, []byte("="))
	switch {
	case !found:
		target.Event("no-equals-sign")
	case len(name) == 0:
		target.Event("empty-name")
	case bytes.HasPrefix(value, []byte(`"`)):
		target.Event("quoted")
		_ = value[1 : len(value)-1] // The bug: a lone quotation mark is both the first and the last.
	default:
		target.Event("plain")
	}
}
