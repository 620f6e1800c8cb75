package stream

import (
	"encoding/binary"
	"math/bits"
)

// maxSum is the most that the arithmetic stages add or subtract.
const maxSum = 35

// interesting are boundary values, narrowest first.
var interesting = [...]int32{
	-128, -1, 0, 1, 16, 32, 64, 100, 127,
	-32768, -129, 128, 255, 256, 512, 1000, 1024, 4096, 32767,
	-2147483648, -100663046, -32769, 32768, 65535, 65536, 100663045, 2147483647,
}

// interestingUpTo counts those that fit so many bytes.
var interestingUpTo = [...]int{1: 9, 2: 19, 4: len(interesting)}

type stageKind int

const (
	flipBits stageKind = iota
	flipBytes
	addSmall
	setInteresting
)

// stage is one of AFL's deterministic stages: at each position it tries each variant.
type stage struct {
	kind stageKind
	// width is in bits for flipBits, else in bytes.
	width, variants int
}

// A variant of a stage wider than a byte includes the byte order.
var stages = [...]stage{
	{flipBits, 1, 1}, {flipBits, 2, 1}, {flipBits, 4, 1},
	{flipBytes, 1, 1}, {flipBytes, 2, 1}, {flipBytes, 4, 1},
	{addSmall, 1, 2 * maxSum}, {addSmall, 2, 4 * maxSum}, {addSmall, 4, 4 * maxSum},
	{setInteresting, 1, interestingUpTo[1]}, {setInteresting, 2, 2 * interestingUpTo[2]}, {setInteresting, 4, 2 * interestingUpTo[4]},
}

func (s stage) steps(length int) int {
	if s.kind == flipBits {
		length *= 8
	}
	return max(length-s.width+1, 0) * s.variants
}

// stepCount numbers the steps over a seed: step 0 is the seed itself, and the stages follow.
func stepCount(length int) int {
	count := 1
	for _, s := range stages {
		count += s.steps(length)
	}
	return count
}

// mutation gives a step as a mask to xor into the seed at an offset, low byte first.
// As in AFL, a step that would repeat an earlier stage's result is left out.
func mutation(seed []byte, step int) (offset int, mask uint32, ok bool) {
	if step == 0 {
		return 0, 0, true
	}
	step--
	for _, s := range stages {
		if steps := s.steps(len(seed)); step >= steps {
			step -= steps
			continue
		}
		return s.mutation(seed, step/s.variants, step%s.variants)
	}
	return 0, 0, false
}

func (s stage) mutation(seed []byte, position, variant int) (offset int, mask uint32, ok bool) {
	if s.kind == flipBits { // AFL counts bits from the top of each byte.
		return position / 8, bits.ReverseBytes32(^uint32(0) << (32 - s.width) >> (position % 8)), true
	}
	all := ^uint32(0) >> (32 - 8*s.width)
	if s.kind == flipBytes {
		return position, all, true
	}
	var window [4]byte
	copy(window[:], seed[position:position+s.width])
	old := binary.LittleEndian.Uint32(window[:])
	bigEndian := s.width > 1 && variant%2 == 1
	if s.width > 1 {
		variant /= 2
	}
	ordered := func(value uint32) uint32 {
		if bigEndian {
			return bits.ReverseBytes32(value) >> (32 - 8*s.width)
		}
		return value & all
	}
	if s.kind == addSmall {
		amount := uint32(variant/2 + 1)
		if variant%2 == 1 {
			amount = -amount
		}
		mask = old ^ ordered(ordered(old)+amount)
		// A wide sum is new only where it carries into bytes that half its width could not reach.
		return position, mask, !isFlip(mask) && 2*span(mask) > s.width
	}
	value := ordered(uint32(interesting[variant]))
	mask = old ^ value
	return position, mask, !isFlip(mask) && !isSmallSum(old, value) && !isNarrowerValue(mask, value, s.width)
}

// isNarrowerValue reports whether an interesting value of fewer bytes gives the same change.
func isNarrowerValue(mask, value uint32, width int) bool {
	for narrow := 1; narrow < width; narrow *= 2 {
		all := uint32(1)<<(8*narrow) - 1
		for shift := 0; shift <= 8*(width-narrow); shift += 8 {
			if mask&^(all<<shift) != 0 {
				continue
			}
			part := value >> shift & all
			swapped := bits.ReverseBytes32(part) >> (32 - 8*narrow)
			for _, candidate := range interesting[:interestingUpTo[narrow]] {
				if c := uint32(candidate) & all; c == part || c == swapped {
					return true
				}
			}
		}
	}
	return false
}

// span counts the bytes from the first that a mask changes to the last.
func span(mask uint32) int {
	return (bits.Len32(mask)+7)/8 - bits.TrailingZeros32(mask)/8
}

func isFlip(mask uint32) bool {
	if mask == 0 {
		return true
	}
	mask = bits.ReverseBytes32(mask)
	shift := bits.TrailingZeros32(mask)
	switch mask >> shift {
	case 0x1, 0x3, 0xf:
		return true
	case 0xff, 0xffff, 0xffffffff:
		return shift%8 == 0
	}
	return false
}

func isSmallSum(old, value uint32) bool {
	if span(old^value) != 1 {
		return false
	}
	shift := bits.TrailingZeros32(old^value) &^ 7
	difference := int8(old>>shift) - int8(value>>shift)
	return -maxSum <= difference && difference <= maxSum
}
