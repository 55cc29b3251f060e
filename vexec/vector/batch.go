package vector

// BatchRows is the most rows in a batch, and the rows in a stored block.
const BatchRows = 2048

// A Batch is N rows, held as a vector for each column. It has no gaps: a
// selection (ascending row numbers, as []uint16) is applied by gathering.
type Batch struct {
	Cols []*Vector
	N    int
}

// NewBatch returns an empty batch that owns width vectors.
func NewBatch(width int) *Batch {
	vectors := make([]Vector, width)
	b := &Batch{Cols: make([]*Vector, width)}
	for i := range vectors {
		b.Cols[i] = &vectors[i]
	}
	return b
}

// Gather fills b, which owns its vectors, with the given rows of src.
func (b *Batch) Gather(src *Batch, rows []uint16) {
	for i, col := range b.Cols {
		Gather(col, src.Cols[i], rows)
	}
	b.N = len(rows)
}

// View makes b, which owns its vectors, show n rows of src from start on.
func (b *Batch) View(src *Batch, start, n int) {
	for i, col := range b.Cols {
		col.View(src.Cols[i], start, n)
	}
	b.N = n
}

// Copy makes b, which owns its vectors, a copy of src that shares nothing with it.
func (b *Batch) Copy(src *Batch) {
	for i, col := range b.Cols {
		Copy(col, src.Cols[i])
	}
	b.N = src.N
}

var identity = func() (rows [BatchRows]uint16) {
	for i := range rows {
		rows[i] = uint16(i)
	}
	return rows
}()

// AllRows returns the selection 0, 1, … n-1, for n up to BatchRows. Do not change it.
func AllRows(n int) []uint16 { return identity[:n:n] }
