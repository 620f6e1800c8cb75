// Package uniform is the tiny program behind both test-instr targets. The target runs
// it for real; the harness runs it to know what coverage the target must report.
package uniform

const (
	// Paths is the number of ways through the program.
	Paths = 4
	// MapSize is the size of its coverage map: the least that AFL++ uses.
	MapSize = 64
	// FirstLeaf is the byte of the map that marks path 0; the other paths follow.
	FirstLeaf = 3
)

// Run branches twice on a hash of the whole input, which makes its paths equally
// likely however little the inputs differ, and counts each edge that it takes.
//
//go:nosplit
//go:norace
func Run(input, coverage []byte) {
	const odd = 0x9e3779b97f4a7c15
	hash := uint64(len(input))
	for ; len(input) >= 8; input = input[8:] {
		word := uint64(input[0]) | uint64(input[1])<<8 | uint64(input[2])<<16 | uint64(input[3])<<24 |
			uint64(input[4])<<32 | uint64(input[5])<<40 | uint64(input[6])<<48 | uint64(input[7])<<56
		hash = ((hash<<29 | hash>>35) ^ word) * odd
	}
	for _, b := range input {
		hash = ((hash<<29 | hash>>35) ^ uint64(b)) * odd
	}
	hash = (hash ^ hash>>32) * odd

	coverage[0]++
	if hash>>63 == 0 {
		coverage[1]++
		if hash>>62&1 == 0 {
			coverage[FirstLeaf]++
		} else {
			coverage[FirstLeaf+1]++
		}
	} else {
		coverage[2]++
		if hash>>62&1 == 0 {
			coverage[FirstLeaf+2]++
		} else {
			coverage[FirstLeaf+3]++
		}
	}
}
