package results

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"

	"execbench/results/internal/jsonl"
)

// scanned is an object on its way to being a record.
type scanned struct {
	object []byte
	line   int
	record *Record
	err    error
}

// scanBatch returns the next objects, or none at the end. It stops at damage, so that a refusal is quick.
func scanBatch(scanner *jsonl.Scanner) []scanned {
	const maxObjects, maxBytes = 256, 1 << 20
	var batch []scanned
	for size := 0; len(batch) < maxObjects && size < maxBytes; {
		object, line, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return append(batch, scanned{line: line, err: err})
		}
		batch, size = append(batch, scanned{object: bytes.Clone(object), line: line}), size+len(object)
	}
	return batch
}

// startDecoding spreads the decoding, which is most of a reader's time, over the CPUs.
func startDecoding(batch []scanned) *sync.WaitGroup {
	const share = 32
	var workers sync.WaitGroup
	for items := range slices.Chunk(batch, share) {
		workers.Go(func() {
			for i := range items {
				if item := &items[i]; item.err == nil {
					item.record, item.err = decode(item.object)
				}
			}
		})
	}
	return &workers
}

// decodedBatches decodes the next batch while the caller is at this one, but never reads on past damage.
func decodedBatches(scanner *jsonl.Scanner) iter.Seq[[]scanned] {
	return func(yield func([]scanned) bool) {
		var ready []scanned
		for {
			next := scanBatch(scanner)
			damaged := len(next) > 0 && next[len(next)-1].err != nil
			decoding := startDecoding(next)
			more := yield(ready)
			if decoding.Wait(); !more || len(next) == 0 {
				return
			}
			if ready = next; damaged {
				if !yield(ready) {
					return
				}
				ready = nil
			}
		}
	}
}
