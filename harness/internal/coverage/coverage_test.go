package coverage

import (
	"slices"
	"testing"

	"execbench/harness/internal/stream"
	"execbench/internal/uniform"
)

func mapWith(edge int, hits byte) []byte {
	coverage := make([]byte, 256)
	coverage[edge] = hits
	return coverage
}

func TestOnlyANewEdgeOrBucketIsNovel(t *testing.T) {
	tracker := NewTracker(256)
	var novel []int
	for hits := 1; hits < 256; hits++ {
		if tracker.Add(mapWith(255, byte(hits))) {
			novel = append(novel, hits)
		}
	}
	if want := []int{1, 2, 3, 4, 8, 16, 32, 128}; !slices.Equal(novel, want) {
		t.Errorf("novel at %v, want %v", novel, want)
	}
	if !tracker.Add(mapWith(9, 1)) || !slices.Equal(tracker.Edges(), []uint32{9, 255}) {
		t.Errorf("edges %v", tracker.Edges())
	}
}

func TestASignatureIgnoresHitCountsUntilTheyMustBeExact(t *testing.T) {
	if Signature(mapWith(70, 1), 248) != Signature(mapWith(70, 9), 248) ||
		Signature(mapWith(70, 1), 248) == Signature(mapWith(71, 1), 248) ||
		Signature(mapWith(250, 1), 248) == Signature(mapWith(250, 9), 248) {
		t.Error("wrong signatures")
	}
}

func TestTheOracleAcceptsTheTrueMapsAlone(t *testing.T) {
	seeds := [][]byte{[]byte("seed")}
	oracle, inputs, room := NewOracle(seeds), stream.New(seeds), make([]byte, 8)
	const execs = 2000 // Several passes.
	for exec := range execs {
		edits, _ := inputs.Take(1)
		coverage := make([]byte, uniform.MapSize)
		if oracle.Check(coverage) == nil {
			t.Fatal("an input that never ran was accepted")
		}
		uniform.Run(room[:inputs.Apply(edits[0], room)], coverage)
		wrong := slices.Clone(coverage)
		if wrong[exec%len(wrong)]++; oracle.Check(wrong) == nil {
			t.Fatalf("a wrong byte %d was accepted", exec%len(wrong))
		}
		if err := oracle.Check(coverage); err != nil {
			t.Fatal(err)
		}
	}
	if p := oracle.Paths; p[0]+p[1]+p[2]+p[3] != execs {
		t.Errorf("paths %v", p)
	}
}
