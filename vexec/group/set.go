package group

import (
	"slices"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Set remembers rows, in memory. NULLs equal each other. One goroutine uses it at a time.
type Set struct {
	index     *index
	picker    keyPicker
	positions []int
}

// NewSet returns an empty set of rows with the given columns, of which there is at least one.
func NewSet(account *memory.Account, columnTypes []types.Type) *Set {
	layout := newKeyLayout(columnTypes)
	return &Set{newIndex(account, layout.stored, layout.width()), layout.newPicker(), ascending(layout.width())}
}

// Add remembers the rows of b, and returns those not seen before. The result is valid until the next call.
func (s *Set) Add(b *vector.Batch) ([]uint16, error) {
	if _, err := s.Number(b); err != nil {
		return nil, err
	}
	slices.Sort(s.index.fresh)
	return s.index.fresh, nil
}

// Number remembers the rows of b, and returns for each a number below [Set.Len]
// that only equal rows share. The result is valid until the next call.
func (s *Set) Number(b *vector.Batch) ([]uint32, error) {
	return s.index.assign(s.picker.pick(b.Cols, s.positions), b.N)
}

// Len returns the number of different rows.
func (s *Set) Len() int { return s.index.len() }

// Bytes returns the memory that s holds.
func (s *Set) Bytes() int64 { return s.index.bytes() }

// Close frees the set's memory, which leaves it empty.
func (s *Set) Close() { s.index.close() }
