package feed

import (
	"unsafe"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// FillBatch fills b from values, which holds row after row, and returns the rows
// that did not fit. It does not copy strings.
func FillBatch(b *vector.Batch, columnTypes []types.Type, values []types.Value) (rest []types.Value) {
	width := len(columnTypes)
	b.N = min(len(values)/width, vector.BatchRows)
	for i, column := range b.Cols {
		column.Reset(columnTypes[i], b.N)
		for row := range b.N {
			column.Set(row, values[row*width+i])
		}
	}
	return values[b.N*width:]
}

// AppendRow appends one row of b to values. It does not copy strings.
func AppendRow(values []types.Value, b *vector.Batch, row int) []types.Value {
	for _, column := range b.Cols {
		values = append(values, column.Value(row))
	}
	return values
}

// KeepBatch appends copies of the rows of b to values, and charges account for them.
func KeepBatch(values []types.Value, b *vector.Batch, account *memory.Account) ([]types.Value, error) {
	start := len(values)
	for row := range b.N {
		values = AppendRow(values, b, row)
	}
	return values, account.Reserve(Detach(values[start:]))
}

// Detach gives each of values its own string, and returns the bytes that they all take.
func Detach(values []types.Value) (bytes int64) {
	for i := range values {
		values[i] = values[i].Clone()
		bytes += int64(unsafe.Sizeof(values[i])) + int64(len(values[i].Text()))
	}
	return bytes
}
