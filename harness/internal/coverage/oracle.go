package coverage

import (
	"bytes"
	"fmt"

	"execbench/harness/internal/stream"
	"execbench/internal/shm"
	"execbench/internal/uniform"
)

// Oracle knows the map that each input of a pass must give on the uniform program.
type Oracle struct {
	// Paths counts the execs checked on each path.
	Paths [uniform.Paths]int64
	maps  [uniform.Paths]line
	// pass holds the path of each input, and next the place of the one to check next.
	pass []uint8
	next int
}

// NewOracle runs the program over one pass of the seeds, in this process.
func NewOracle(seeds [][]byte) *Oracle {
	o := &Oracle{}
	inputs := stream.New(seeds)
	room, coverage := make([]byte, stream.Longest(seeds)+stream.Slack), make([]byte, uniform.MapSize)
	for endsPass := false; !endsPass; {
		var edits []stream.Edit
		edits, endsPass = inputs.Take(1)
		clear(coverage)
		uniform.Run(room[:inputs.Apply(edits[0], room)], coverage)
		path := bytes.IndexByte(coverage[uniform.FirstLeaf:], 1)
		o.maps[path] = *shm.View[line](coverage)
		o.pass = append(o.pass, uint8(path))
	}
	return o
}

// Reset goes back to the start of a pass and zeroes the counts.
func (o *Oracle) Reset() { o.Paths, o.next = [uniform.Paths]int64{}, 0 }

// Check compares the maps of the next inputs, which lie within one pass, with what they must be.
func (o *Oracle) Check(coverage []byte) error {
	maps := shm.Slice[line](coverage)
	for i, path := range o.pass[o.next:][:len(maps)] {
		got, want := &maps[i], &o.maps[path%uniform.Paths]
		if (got[0]^want[0])|(got[1]^want[1])|(got[2]^want[2])|(got[3]^want[3])|
			(got[4]^want[4])|(got[5]^want[5])|(got[6]^want[6])|(got[7]^want[7]) != 0 {
			return fmt.Errorf("coverage mismatch: input %d of the pass did not give the map of path %d; "+
				"the target was stopped or killed before it ran, or its memory was changed", o.next+i, path)
		}
		o.Paths[path%uniform.Paths]++
	}
	if o.next += len(maps); o.next == len(o.pass) {
		o.next = 0
	}
	return nil
}
