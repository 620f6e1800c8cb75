package stream

import (
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"execbench/harness/internal/inputs"
)

// maxSeedBytes bounds the memory that the seeds take, which all fuzzers share.
const maxSeedBytes = 256 << 20

// LoadSeeds reads the files in and below a folder. Names, duplicates and empty files
// make no difference: the seeds are ordered by the hash of their content.
func LoadSeeds(dir string) ([][]byte, error) {
	paths, _, err := inputs.List(dir, true)
	if err != nil {
		return nil, fmt.Errorf("seeds: %w", err)
	}
	byHash := map[string][]byte{}
	total := 0
	for _, path := range paths {
		seed, err := inputs.Read(path)
		if err != nil {
			return nil, fmt.Errorf("seeds: %w", err)
		}
		if hash := inputs.Hash(seed); len(seed) > 0 && byHash[hash] == nil {
			byHash[hash] = seed
			total += len(seed)
		}
		if total > maxSeedBytes {
			return nil, fmt.Errorf("the seeds in %s exceed the limit of %d MiB; afl-cmin can thin them", dir, maxSeedBytes>>20)
		}
	}
	if len(byHash) == 0 {
		return nil, fmt.Errorf("no seeds in %s: the folder is empty, or its files are empty, hidden or not regular", dir)
	}
	var seeds [][]byte
	for _, hash := range slices.Sorted(maps.Keys(byHash)) {
		seeds = append(seeds, byHash[hash])
	}
	return seeds, nil
}

// Pack lays seeds end to end, each after its length, for a worker to map.
func Pack(seeds [][]byte) []byte {
	var packed []byte
	for _, seed := range seeds {
		packed = append(binary.LittleEndian.AppendUint32(packed, uint32(len(seed))), seed...)
	}
	return packed
}

// Unpack undoes Pack without copying.
func Unpack(packed []byte) ([][]byte, error) {
	var seeds [][]byte
	for len(packed) > 0 {
		if len(packed) < 4 || int(binary.LittleEndian.Uint32(packed)) > len(packed)-4 {
			return nil, errors.New("the packed seeds are cut short")
		}
		end := 4 + int(binary.LittleEndian.Uint32(packed))
		seeds, packed = append(seeds, packed[4:end:end]), packed[end:]
	}
	return seeds, nil
}

// Longest returns the length of the longest seed.
func Longest(seeds [][]byte) int {
	return len(slices.MaxFunc(seeds, func(a, b []byte) int { return len(a) - len(b) }))
}
