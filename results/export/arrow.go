package export

import (
	"io"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

func newArrowEncoder(w io.WriteSeeker) (encoder, error) {
	types := map[kind]arrow.DataType{
		kindText:    arrow.BinaryTypes.String,
		kindInteger: arrow.PrimitiveTypes.Int64,
		kindReal:    arrow.PrimitiveTypes.Float64,
		kindBoolean: arrow.FixedWidthTypes.Boolean,
		kindTime:    arrow.FixedWidthTypes.Timestamp_us,
	}
	all := columns()
	fields := make([]arrow.Field, len(all))
	for i, column := range all {
		fields[i] = arrow.Field{Name: column.name, Type: types[column.kind], Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	writer, err := ipc.NewFileWriter(w, ipc.WithSchema(schema))
	if err != nil {
		return nil, err
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	return newBatcher(all, func(cells [][]cell) error {
		for i, field := range builder.Fields() {
			field.Reserve(len(cells[i]))
			for _, c := range cells[i] {
				appendCell(field, c)
			}
		}
		batch := builder.NewRecord()
		defer batch.Release()
		return writer.Write(batch)
	}, writer.Close), nil
}

func appendCell(field array.Builder, c cell) {
	if !c.known {
		field.AppendNull()
		return
	}
	switch field := field.(type) {
	case *array.StringBuilder:
		field.Append(c.text)
	case *array.Int64Builder:
		field.Append(c.integer)
	case *array.Float64Builder:
		field.Append(c.real)
	case *array.BooleanBuilder:
		field.Append(c.integer != 0)
	case *array.TimestampBuilder:
		field.Append(arrow.Timestamp(c.integer))
	}
}
