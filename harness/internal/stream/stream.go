// Package stream makes the inputs: AFL's deterministic stages over a set of seeds.
//
// The order is the same on every machine, and any stretch of it is a fair sample of the
// whole. The seeds take turns; each visits its steps in strides of the golden section,
// which spreads them over stages and positions; and one that is through starts again
// until the longest is through. That is one pass.
package stream

import (
	"encoding/binary"
	"math"
)

// Slack is how many bytes Apply may touch past the end of an input.
const Slack = 4

// chunkSize is how many edits are worked out at a time. A shorter pass is worked out once.
const chunkSize = 1 << 15

// Edit describes one input.
type Edit struct {
	seed, offset, mask uint32
}

// Stream yields edits, pass after pass, without allocating.
type Stream struct {
	seeds   [][]byte
	cursors []cursor
	// turn is the seed whose edit comes next, and unfinished counts those not yet through.
	turn, unfinished int

	chunk []Edit
	taken int
	// startsPass and endsPass describe the chunk.
	startsPass, endsPass bool
}

type cursor struct {
	step, stride, steps int
	through             bool
}

// New returns a stream over at least one seed.
func New(seeds [][]byte) *Stream {
	s := &Stream{seeds: seeds, cursors: make([]cursor, len(seeds)), chunk: make([]Edit, 0, chunkSize)}
	for i, seed := range seeds {
		steps := stepCount(len(seed))
		stride := int(float64(steps) / math.Phi)
		for gcd(stride, steps) != 1 {
			stride++
		}
		s.cursors[i] = cursor{stride: stride, steps: steps}
	}
	s.Rewind()
	return s
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

// Rewind goes back to the start of a pass.
func (s *Stream) Rewind() {
	if s.taken = 0; s.startsPass {
		return
	}
	for i := range s.cursors {
		s.cursors[i].step, s.cursors[i].through = 0, false
	}
	s.turn, s.unfinished = 0, len(s.seeds)
	s.fill()
	s.startsPass = true
}

// Take returns from 1 to limit edits, valid until the next call, and whether they end a pass.
func (s *Stream) Take(limit int) (edits []Edit, endsPass bool) {
	if s.taken == len(s.chunk) {
		if s.endsPass {
			s.Rewind()
		} else {
			s.fill()
		}
	}
	start := s.taken
	s.taken = min(start+limit, len(s.chunk))
	return s.chunk[start:s.taken], s.endsPass && s.taken == len(s.chunk)
}

func (s *Stream) fill() {
	s.chunk, s.taken, s.startsPass, s.endsPass = s.chunk[:0], 0, false, false
	for len(s.chunk) < chunkSize && !s.endsPass {
		s.chunk = append(s.chunk, s.next())
		if s.turn++; s.turn == len(s.seeds) {
			s.turn, s.endsPass = 0, s.unfinished == 0
		}
	}
}

// next returns the edit at the cursor whose turn it is, and moves that on to its next one.
func (s *Stream) next() Edit {
	c, seed := &s.cursors[s.turn], s.seeds[s.turn]
	offset, mask, _ := mutation(seed, c.step)
	for ok := false; !ok; _, _, ok = mutation(seed, c.step) {
		if c.step += c.stride; c.step >= c.steps {
			c.step -= c.steps
		}
	}
	if c.step == 0 && !c.through {
		c.through = true
		s.unfinished--
	}
	return Edit{uint32(s.turn), uint32(offset), mask}
}

// Apply writes an edit's input into room, which needs Slack bytes to spare, and returns its length.
func (s *Stream) Apply(edit Edit, room []byte) int {
	length := copy(room, s.seeds[edit.seed])
	window := room[edit.offset:]
	binary.LittleEndian.PutUint32(window, binary.LittleEndian.Uint32(window)^edit.mask)
	return length
}
