package wire

import (
	"bytes"
	"errors"

	"execbench/internal/shm"
)

// Users' programs are built against this layout, so it is frozen: another one needs
// another SignatureLink, and the driver must go on speaking this one.

// SignatureLink marks a program that speaks the link.
const SignatureLink = "##SIG_EXECBENCH_LINK_1##"

// EnvLink tells a target that its driver speaks the link. The value is a Sync.
const EnvLink = "EXECBENCH_LINK"

// The link's descriptors, as the fork server sees them.
const (
	LinkMemoryFD = 3 + iota
	LinkControlFD
	LinkStatusFD
)

// Sync is how a child says that it has run its inputs.
type Sync string

// The ways to say so.
const (
	SyncFutex Sync = "futex" // through Header.Turn
	SyncStop  Sync = "stop"  // by SIGSTOP, which the server reports
	SyncExit  Sync = "exit"  // by exiting, which the server reports
)

// Values of Header.Turn.
const (
	TurnDriver = iota // the child has run its inputs
	TurnChild         // inputs are waiting
	TurnGone          // the child is gone, and its status is in the pipe
)

// TurnAwaited is set in Header.Turn by a side that is about to sleep on it.
const TurnAwaited = 1 << 8

// The coverage map of a Go function: an entry byte, a byte per event, and the place of a panic.
const (
	GoMapSize     = 256
	FirstEvent    = 1
	PanicSite     = GoMapSize - 8
	MaxEventName  = 64
	MaxSlots      = 256
	cacheLineSize = 64
)

// EventName is a name padded with NULs.
type EventName [MaxEventName]byte

func (n *EventName) String() string {
	name, _, _ := bytes.Cut(n[:], []byte{0})
	return string(name)
}

// Header starts the link's memory. Whoever has the turn may touch it and the slots.
type Header struct {
	Turn uint32
	// The child is to run the slots from First up to End. It keeps Current at the
	// one that it is on, which traces a crash or a hang to its input.
	First, End, Current uint32
	// The driver sets the geometry before it starts the target.
	Slots, Stride, MapSize uint32
	_                      [cacheLineSize - 28]byte
}

// Link is the memory that a driver shares with a target: slots, each of one input and its coverage map.
type Link struct {
	Header  *Header
	Lengths []uint32
	Maps    []byte
	Inputs  []byte
	// EventNames names the bytes of the map. It outlives the children that fill it.
	EventNames      []EventName
	Stride, MapSize int
}

// Input returns the whole of a slot's room for input.
//
//go:nosplit
//go:norace
func (l *Link) Input(slot int) []byte { return l.Inputs[slot*l.Stride:][:l.Stride] }

// Map returns a slot's coverage map.
//
//go:nosplit
//go:norace
func (l *Link) Map(slot int) []byte { return l.Maps[slot*l.MapSize:][:l.MapSize] }

// Align rounds a size up to whole cache lines.
func Align(size int) int { return (size + cacheLineSize - 1) &^ (cacheLineSize - 1) }

// parts gives the sizes of the header, lengths, maps, inputs and names. The names come
// last so that a small target touches one page.
func (h Header) parts() [5]int {
	slots := int(h.Slots)
	return [5]int{cacheLineSize, Align(4 * slots), slots * int(h.MapSize), slots * int(h.Stride), GoMapSize * MaxEventName}
}

// Size returns the bytes of memory that a link of this geometry takes.
func (h Header) Size() int {
	size := 0
	for _, part := range h.parts() {
		size += part
	}
	return size
}

// OpenLink divides memory as its header says.
func OpenLink(memory []byte) (Link, error) {
	if len(memory) < cacheLineSize || shm.View[Header](memory).Size() != len(memory) {
		return Link{}, errors.New("the shared memory does not fit its header")
	}
	header := shm.View[Header](memory)
	var parts [5][]byte
	for i, size := range header.parts() {
		parts[i], memory = memory[:size], memory[size:]
	}
	return Link{
		Header: header, Lengths: shm.Slice[uint32](parts[1])[:header.Slots], Maps: parts[2], Inputs: parts[3],
		EventNames: shm.Slice[EventName](parts[4]), Stride: int(header.Stride), MapSize: int(header.MapSize),
	}, nil
}
