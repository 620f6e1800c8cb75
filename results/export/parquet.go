package export

import (
	"errors"
	"io"

	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/schema"
)

const noFieldID = -1

// newParquetEncoder writes columns itself: the library's Arrow bridge, pqarrow, would link gRPC.
func newParquetEncoder(w io.Writer) (encoder, error) {
	types := map[kind]struct {
		physical parquet.Type
		logical  schema.LogicalType
	}{
		kindText:    {parquet.Types.ByteArray, schema.StringLogicalType{}},
		kindInteger: {parquet.Types.Int64, schema.NoLogicalType{}},
		kindReal:    {parquet.Types.Double, schema.NoLogicalType{}},
		kindBoolean: {parquet.Types.Boolean, schema.NoLogicalType{}},
		kindTime:    {parquet.Types.Int64, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros)},
	}
	all := columns()
	fields := make(schema.FieldList, len(all))
	for i, column := range all {
		t := types[column.kind]
		node, err := schema.NewPrimitiveNodeLogical(column.name, parquet.Repetitions.Optional, t.logical, t.physical, -1, noFieldID)
		if err != nil {
			return nil, err
		}
		fields[i] = node
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, noFieldID)
	if err != nil {
		return nil, err
	}
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	writer := file.NewParquetWriter(w, root, file.WithWriterProps(properties))
	return newBatcher(all, func(cells [][]cell) error {
		group := writer.AppendRowGroup()
		for _, column := range cells {
			chunk, err := group.NextColumn()
			if err != nil {
				return err
			}
			if err := errors.Join(writeChunk(chunk, column), chunk.Close()); err != nil {
				return err
			}
		}
		return group.Close()
	}, writer.Close), nil
}

func writeChunk(chunk file.ColumnChunkWriter, cells []cell) error {
	switch chunk := chunk.(type) {
	case *file.ByteArrayColumnChunkWriter:
		return writeValues(chunk.WriteBatch, cells, func(c cell) parquet.ByteArray { return []byte(c.text) })
	case *file.Int64ColumnChunkWriter:
		return writeValues(chunk.WriteBatch, cells, func(c cell) int64 { return c.integer })
	case *file.Float64ColumnChunkWriter:
		return writeValues(chunk.WriteBatch, cells, func(c cell) float64 { return c.real })
	case *file.BooleanColumnChunkWriter:
		return writeValues(chunk.WriteBatch, cells, func(c cell) bool { return c.integer != 0 })
	}
	return errors.New("no Parquet writer for column " + chunk.Descr().Name())
}

// writeValues writes the known values, and a definition level for each cell: 1 if known, 0 if null.
func writeValues[T any](write func(values []T, definitions, repetitions []int16) (int64, error), cells []cell, value func(cell) T) error {
	values, definitions := make([]T, 0, len(cells)), make([]int16, len(cells))
	for i, c := range cells {
		if c.known {
			values, definitions[i] = append(values, value(c)), 1
		}
	}
	_, err := write(values, definitions, nil)
	return err
}
