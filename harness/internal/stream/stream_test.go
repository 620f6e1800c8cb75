package stream

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func onePass(s *Stream, limit int) (all []string) {
	room := make([]byte, Longest(s.seeds)+Slack)
	for endsPass := false; !endsPass; {
		var edits []Edit
		edits, endsPass = s.Take(limit)
		for _, edit := range edits {
			all = append(all, string(room[:s.Apply(edit, room)]))
		}
	}
	return all
}

func randomSeed(random *rand.Rand, length int) []byte {
	seed := make([]byte, length)
	for i := range seed {
		seed[i] = []byte{0, 0xff, 0x80, byte(random.Uint32())}[random.IntN(4)]
	}
	return seed
}

// everyMutation applies AFL's stages in the plainest way, repeats and all.
func everyMutation(seed []byte) map[string]bool {
	all := map[string]bool{string(seed): true}
	for _, width := range []int{1, 2, 4} {
		for bit := 0; bit+width <= 8*len(seed); bit++ {
			input := bytes.Clone(seed)
			for i := bit; i < bit+width; i++ {
				input[i/8] ^= 128 >> (i % 8)
			}
			all[string(input)] = true
		}
		for at := 0; at+width <= len(seed); at++ {
			for _, bigEndian := range []bool{false, true} {
				place := func(i int) int {
					if bigEndian {
						return at + width - 1 - i
					}
					return at + i
				}
				var old int64
				for i := range width {
					old |= int64(seed[place(i)]) << (8 * i)
				}
				values := []int64{^old}
				for amount := int64(1); amount <= 35; amount++ {
					values = append(values, old+amount, old-amount)
				}
				for _, value := range interesting[:[]int{9, 19, 27}[bits.TrailingZeros(uint(width))]] {
					values = append(values, int64(value))
				}
				for _, value := range values {
					input := bytes.Clone(seed)
					for i := range width {
						input[place(i)] = byte(value >> (8 * i))
					}
					all[string(input)] = true
				}
			}
		}
	}
	return all
}

func TestAPassHoldsAFLsMutationsAndFewRepeats(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for length := 1; length <= 24; length++ {
		seed := randomSeed(random, length)
		want, pass := everyMutation(seed), onePass(New([][]byte{seed}), 7)
		got := map[string]bool{}
		for _, input := range pass {
			got[input] = true
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatalf("seed %x:\n%s", seed, diff)
		}
		if len(pass) > len(got)*3/2 {
			t.Errorf("seed %x: %d inputs, of which %d are distinct", seed, len(pass), len(got))
		}
	}
}

func TestEveryPassIsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, seeds := range [][][]byte{{randomSeed(random, 5)}, {randomSeed(random, 3), randomSeed(random, 400)}} {
		s := New(seeds)
		first := onePass(s, 1)
		second := onePass(s, 256)
		for range 200 {
			s.Take(256)
		}
		s.Rewind()
		if !slices.Equal(first, second) || !slices.Equal(first, onePass(s, 100)) {
			t.Errorf("passes over %d seeds differ", len(seeds))
		}
	}
}

func TestAShortStretchSamplesEverySeedAndAllOfEach(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	seeds := [][]byte{randomSeed(random, 1<<20), randomSeed(random, 2), randomSeed(random, 1000)}
	edits, _ := New(seeds).Take(3000)
	var turns [3]int
	var tenths [10]int
	for _, edit := range edits {
		if turns[edit.seed]++; edit.seed == 0 {
			tenths[int(edit.offset)*10>>20]++
		}
	}
	if turns != [3]int{1000, 1000, 1000} || slices.Min(tenths[:]) < 60 {
		t.Errorf("turns %v; tenths of the long seed %v", turns, tenths)
	}
}

func TestSeedsAreTheSameWhateverTheirFilesAreCalled(t *testing.T) {
	load := func(files map[string]string) ([][]byte, error) {
		dir := t.TempDir()
		for name, content := range files {
			path := filepath.Join(dir, name)
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil {
				t.Fatal("cannot write", path)
			}
		}
		return LoadSeeds(dir)
	}
	plain, _ := load(map[string]string{"a": "one", "b": "two"})
	untidy, _ := load(map[string]string{"z/deep": "one", "a": "two", "copy": "two", "empty": "", ".DS_Store": "x", ".state/y": "y"})
	unpacked, err := Unpack(Pack(untidy))
	if err != nil || len(plain) != 2 || !cmp.Equal(plain, unpacked) {
		t.Errorf("%q and %q, %v", plain, unpacked, err)
	}
	if _, err := load(map[string]string{"big": strings.Repeat("x", 1<<20+1)}); err == nil || !strings.Contains(err.Error(), "limit of 1 MiB") {
		t.Errorf("a large seed gave %v", err)
	}
}
