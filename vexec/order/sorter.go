package order

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/spill"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Sorter collects rows from all workers, in memory or in sorted runs on disk,
// and then gives them out in order, once.
type Sorter struct {
	x          *pipeline.Execution
	types      []types.Type
	keys       []Key
	collectors []*collector // by worker
	sorted     []uint32

	mu   sync.Mutex
	file *spill.File
	runs []run
}

// A collector holds one worker's rows.
type collector struct {
	table     *vector.Table
	stretches []stretch
	// reserved is charged for the scratch that sorting will need, so that a
	// spill comes while there is still room for it.
	reserved int64
}

// A stretch is the rows that one unit of the input gave.
type stretch struct {
	position   int64
	start, end int
}

// NewSorter returns a sorter of rows with the given columns. The caller closes it.
func NewSorter(x *pipeline.Execution, columnTypes []types.Type, keys []Key) *Sorter {
	return &Sorter{x: x, types: columnTypes, keys: keys, collectors: make([]*collector, x.Threads)}
}

// Collect is the [pipeline.Consumer] that takes the rows to sort.
func (s *Sorter) Collect(w *pipeline.Worker) (pipeline.Operator, error) {
	return pipeline.Sink(func(b *vector.Batch) error { return s.Add(w, b) }), nil
}

// Add copies the rows of b. Different workers may call it at once.
func (s *Sorter) Add(w *pipeline.Worker, b *vector.Batch) error {
	c := s.collectors[w.ID]
	if c == nil {
		c = &collector{table: vector.NewTable(s.x.Memory, s.types)}
		s.collectors[w.ID] = c
	}
	start, position := c.table.Len(), w.Position()
	if err := c.table.Append(b.Cols, b.N); err != nil {
		return err
	}
	if len(c.stretches) == 0 || c.stretches[len(c.stretches)-1].position != position {
		c.stretches = append(c.stretches, stretch{position: position, start: start})
	}
	c.stretches[len(c.stretches)-1].end = c.table.Len()
	if err := s.x.Memory.Reserve(scratchPerRow * int64(b.N)); err != nil {
		return err
	}
	c.reserved += scratchPerRow * int64(b.N)
	if s.x.ShouldSpill(c.table.Bytes() + c.reserved) {
		return s.spill(c)
	}
	return nil
}

func (s *Sorter) release(c *collector) {
	s.x.Memory.Release(c.reserved)
	c.reserved = 0
}

// Spilled reports whether some rows are on disk, which rules out [Sorter.Table].
func (s *Sorter) Spilled() bool { return s.file != nil }

// Table returns all the rows and their numbers in order, valid until s is closed.
func (s *Sorter) Table() (*vector.Table, []uint32, error) {
	var all *vector.Table
	var stretches []stretch
	for _, c := range s.collectors {
		if c == nil {
			continue
		}
		s.release(c)
		if all == nil {
			all, stretches = c.table, c.stretches
			continue
		}
		for _, r := range c.stretches {
			stretches = append(stretches, stretch{r.position, all.Len() + r.start, all.Len() + r.end})
		}
		if err := all.Absorb(c.table); err != nil {
			return nil, nil, err
		}
	}
	if all == nil {
		return vector.NewTable(s.x.Memory, s.types), nil, nil
	}
	var err error
	s.sorted, err = sortStretches(s.x, all, s.keys, stretches)
	return all, s.sorted, err
}

// sortStretches returns the numbers of the rows of t in order, in a page that the caller frees.
func sortStretches(x *pipeline.Execution, t *vector.Table, keys []Key, stretches []stretch) ([]uint32, error) {
	rows, err := memory.Make[uint32](x.Memory, t.Len())
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(stretches, func(a, b stretch) int { return cmp.Compare(a.position, b.position) })
	rest := rows
	for _, r := range stretches {
		for i := range rest[:r.end-r.start] {
			rest[i] = uint32(r.start + i)
		}
		rest = rest[r.end-r.start:]
	}
	return rows, sortRows(x, t, keys, rows)
}

// SortedRows returns the numbers of the rows of t in order, in a page that the
// caller frees. It sorts on the calling goroutine alone.
func SortedRows(x *pipeline.Execution, t *vector.Table, keys []Key) ([]uint32, error) {
	alone := &pipeline.Execution{Context: x.Context, Threads: 1, Memory: x.Memory}
	return sortStretches(alone, t, keys, []stretch{{end: t.Len()}})
}

// Emit starts a pipeline of the given columns of all rows, in order.
func (s *Sorter) Emit(columns []int, out pipeline.Consumer) error {
	return s.emitRange(columns, 0, math.MaxInt64, out)
}

// emitRange is like Emit for the rows from place from up to place to.
func (s *Sorter) emitRange(columns []int, from, to int64, out pipeline.Consumer) error {
	if s.Spilled() {
		return s.emitRuns(columns, from, to, out)
	}
	t, rows, err := s.Table()
	if err != nil {
		return err
	}
	rows = rows[min(from, int64(len(rows))):min(to, int64(len(rows)))]
	return s.x.ProduceRange(len(rows), out, func(next pipeline.Operator) func(first, n int) error {
		b := vector.NewBatch(len(columns))
		return func(first, n int) error {
			for i, column := range columns {
				vector.Gather(b.Cols[i], t.Column(column), rows[first:first+n])
			}
			b.N = n
			return next.Push(b)
		}
	})
}

func gatherTable(b *vector.Batch, t *vector.Table, rows []uint32) {
	for i, col := range b.Cols {
		vector.Gather(col, t.Column(i), rows)
	}
	b.N = len(rows)
}

// Close frees the sorter's memory and deletes its file.
func (s *Sorter) Close() {
	for _, c := range s.collectors {
		if c != nil {
			s.release(c)
			c.table.Close()
		}
	}
	memory.Free(s.x.Memory, s.sorted)
	if s.file != nil {
		s.file.Close()
	}
	s.collectors, s.sorted, s.file = nil, nil, nil
}
