// Package coverage examines coverage maps, whose sizes are multiples of 64 bytes.
package coverage

import "execbench/internal/shm"

// line is a cache line of a map.
type line [8]uint64

func (l *line) empty() bool { return l[0]|l[1]|l[2]|l[3]|l[4]|l[5]|l[6]|l[7] == 0 }

// bucket turns a hit count into one of AFL's eight classes, a bit each.
func bucket(hits byte) byte {
	switch {
	case hits <= 2:
		return hits
	case hits == 3:
		return 4
	case hits < 8:
		return 8
	case hits < 16:
		return 16
	case hits < 32:
		return 32
	case hits < 128:
		return 64
	}
	return 128
}

// Tracker remembers which edges have been taken, and how often within one exec.
type Tracker struct {
	seen    []uint64
	buckets [256]byte
}

// NewTracker returns a tracker for maps of a size.
func NewTracker(mapSize int) *Tracker {
	t := &Tracker{seen: make([]uint64, mapSize/8)}
	for hits := range t.buckets {
		t.buckets[hits] = bucket(byte(hits))
	}
	return t
}

// Reset forgets everything.
func (t *Tracker) Reset() { clear(t.seen) }

// Add takes in one exec's map and reports whether it holds anything new.
func (t *Tracker) Add(coverage []byte) (novel bool) {
	lines := shm.Slice[line](coverage)
	for i := range lines {
		if lines[i].empty() {
			continue
		}
		for j, hits := range &lines[i] {
			var classes uint64
			for shift := 0; hits != 0; hits, shift = hits>>8, shift+8 {
				classes |= uint64(t.buckets[byte(hits)]) << shift
			}
			if seen := &t.seen[8*i+j]; classes&^*seen != 0 {
				*seen |= classes
				novel = true
			}
		}
	}
	return novel
}

// Edges lists the places in the map that any exec has reached.
func (t *Tracker) Edges() []uint32 {
	var edges []uint32
	for i, classes := range t.seen {
		for edge := 8 * i; classes != 0; classes, edge = classes>>8, edge+1 {
			if byte(classes) != 0 {
				edges = append(edges, uint32(edge))
			}
		}
	}
	return edges
}

// Signature hashes the set of edges in a map. Hit counts before exactFrom are left out,
// since a hang's depend on the moment of its end.
func Signature(coverage []byte, exactFrom int) uint64 {
	const prime = 1099511628211
	var hash uint64
	lines := shm.Slice[line](coverage)
	for i := range lines {
		if lines[i].empty() {
			continue
		}
		for edge := 64 * i; edge < 64*(i+1); edge++ {
			if hits := coverage[edge]; hits != 0 {
				if edge < exactFrom {
					hits = 1
				}
				hash = (hash ^ uint64(edge)<<8 ^ uint64(hits)) * prime
				hash ^= hash >> 29
			}
		}
	}
	return hash
}

// Tally adds 1 to the count of each edge in a map.
func Tally(coverage []byte, counts []int64) {
	for i, hits := range shm.Slice[uint64](coverage) {
		for edge := 8 * i; hits != 0; hits, edge = hits>>8, edge+1 {
			if byte(hits) != 0 {
				counts[edge]++
			}
		}
	}
}
