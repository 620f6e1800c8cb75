package export

import "execbench/results"

// A batch ends at either limit, so that memory grows with neither the number of records nor their text.
const (
	batchRows      = 8192
	batchTextBytes = 8 << 20
)

// batcher turns rows into batches of columns, as Parquet and Arrow store them.
type batcher struct {
	columns   []column
	cells     [][]cell // by column, then row
	textBytes int
	write     func(cells [][]cell) error
	close     func() error
}

func newBatcher(columns []column, write func([][]cell) error, closeFile func() error) *batcher {
	return &batcher{columns: columns, cells: make([][]cell, len(columns)), write: write, close: closeFile}
}

func (b *batcher) encode(score results.Score) error {
	r := newRow(score)
	for i, column := range b.columns {
		c := column.cell(r)
		b.cells[i] = append(b.cells[i], c)
		b.textBytes += len(c.text)
	}
	if len(b.cells[0]) < batchRows && b.textBytes < batchTextBytes {
		return nil
	}
	return b.flush()
}

func (b *batcher) flush() error {
	if len(b.cells[0]) == 0 {
		return nil
	}
	err := b.write(b.cells)
	for i := range b.cells {
		b.cells[i] = b.cells[i][:0]
	}
	b.textBytes = 0
	return err
}

func (b *batcher) finish() error {
	if err := b.flush(); err != nil {
		return err
	}
	return b.close()
}
