package target

import (
	"hash/fnv"
	"strings"
	"sync"

	"execbench/internal/wire"
)

// Event marks a kind of behaviour, such as "valid" or "deeply-nested", as a virtual branch
// of the current input. It counts as coverage, and bench reports in how many execs it occurred.
//
// Event is safe for concurrent use. Names are cut at 64 bytes; after 246 different
// ones, further names share the event "(other)".
func Event(name string) { events.mark(name) }

const (
	overflowEvent     = wire.PanicSite - 1
	overflowEventName = "(other)"
)

var events eventTable

// eventTable gives each event a byte of the coverage map.
type eventTable struct {
	mutex sync.Mutex
	// coverage is the map of the current input, or nil before the first.
	coverage []byte
	// names is shared with the driver where that speaks the link.
	names   []wire.EventName
	indexes map[string]int
}

func (t *eventTable) begin(coverage []byte) {
	t.mutex.Lock()
	t.coverage = coverage
	t.mutex.Unlock()
	coverage[0] = 1 // afl-fuzz takes an empty map for missing instrumentation.
}

func (t *eventTable) mark(name string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.coverage == nil {
		return
	}
	index, known := t.indexes[name]
	if !known {
		index = t.register(name)
	}
	if t.coverage[index] < 255 {
		t.coverage[index]++
	}
}

// register starts its search at the name's hash, so that separate processes agree on
// the byte whatever order they meet their events in, collisions aside.
func (t *eventTable) register(name string) int {
	if t.names == nil {
		t.names = make([]wire.EventName, wire.GoMapSize)
	}
	if t.indexes == nil {
		t.indexes = map[string]int{}
	}
	var padded wire.EventName
	if copy(padded[:], strings.ReplaceAll(name, "\x00", " ")) == 0 {
		copy(padded[:], "(unnamed)")
	}
	hash := fnv.New32a()
	hash.Write(padded[:])
	const room = overflowEvent - wire.FirstEvent
	for probe := range room {
		index := wire.FirstEvent + (int(hash.Sum32()%room)+probe)%room
		if t.names[index] == padded || t.names[index][0] == 0 {
			t.names[index] = padded
			if len(name) <= wire.MaxEventName { // Longer names could fill the table without bound.
				t.indexes[strings.Clone(name)] = index
			}
			return index
		}
	}
	copy(t.names[overflowEvent][:], overflowEventName)
	return overflowEvent
}
