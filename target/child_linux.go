package target

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"

	"execbench/internal/rawsys"
	"execbench/internal/wire"
	"execbench/target/internal/endpoint"
)

// persist runs round after round of inputs in the child.
func persist(e *endpoint.Endpoint, fn func([]byte)) error {
	_ = os.Unsetenv(envChild)
	events.names = e.EventNames
	defer reportPanic()
	rawsys.WriteWord(readyFD, 0)
	rawsys.Close(readyFD)
	self := os.Getpid()
	if e.FromStdin {
		return persistOnStdin(e, fn, self)
	}
	for {
		for slot, end := int(e.Header.First), int(e.Header.End); slot < end; slot++ {
			input := e.Enter(slot)
			events.begin(e.Map(slot))
			fn(input)
		}
		e.Yield(self)
	}
}

func persistOnStdin(e *endpoint.Endpoint, fn func([]byte), self int) error {
	buffer := make([]byte, wire.MaxInput)
	for {
		n, err := os.Stdin.Read(buffer)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		events.begin(e.Map(0))
		fn(buffer[:n:n])
		e.Yield(self)
	}
}

// reportPanic adds the place of a panic to the coverage, so that different bugs count
// as different findings, and ends the child as the runtime would.
func reportPanic() {
	reason := recover()
	if reason == nil {
		return
	}
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	hash := fnv.New64a()
	var seen []string
	for frame, more := frames.Next(); more; frame, more = frames.Next() {
		// The depth of a recursion makes no new bug.
		if place := fmt.Sprint(frame.Function, ":", frame.Line); !slices.Contains(seen, place) {
			seen = append(seen, place)
			hash.Write([]byte(place))
		}
	}
	binary.LittleEndian.PutUint64(events.coverage[wire.PanicSite:], hash.Sum64())
	fmt.Fprintf(os.Stderr, "panic: %v\n\n%s", reason, debug.Stack())
	os.Exit(panicStatus >> 8)
}
