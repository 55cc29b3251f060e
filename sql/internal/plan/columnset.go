package plan

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/riffledb/riffle/vexec/expr"
)

// A ColumnSet is a set of column IDs. The zero value is empty. Copies share
// storage, so Clone a set before adding to one that others hold.
type ColumnSet struct{ words []uint64 }

// SetOf returns the IDs of columns.
func SetOf(columns []Column) ColumnSet {
	var s ColumnSet
	for _, c := range slices.Backward(columns) { // The last is usually the highest, so s grows once.
		s.Add(c.ID)
	}
	return s
}

func (s *ColumnSet) grow(words int) {
	if words > len(s.words) {
		s.words = append(s.words, make([]uint64, words-len(s.words))...)
	}
}

// Add puts id in s.
func (s *ColumnSet) Add(id expr.ColumnID) {
	s.grow(int(id>>6) + 1)
	s.words[id>>6] |= 1 << (id & 63)
}

// Remove takes id out of s.
func (s *ColumnSet) Remove(id expr.ColumnID) {
	if s.Has(id) {
		s.words[id>>6] &^= 1 << (id & 63)
	}
}

// AddReads puts the columns that e reads in s.
func (s *ColumnSet) AddReads(e *expr.Expr) {
	if e.Op == expr.Column {
		s.Add(e.ID)
	}
	for _, arg := range e.Args {
		s.AddReads(arg)
	}
}

// AddAll puts the members of other in s.
func (s *ColumnSet) AddAll(other ColumnSet) {
	s.grow(len(other.words))
	for i, word := range other.words {
		s.words[i] |= word
	}
}

// Keep takes out of s what is not in other.
func (s *ColumnSet) Keep(other ColumnSet) {
	s.words = s.words[:min(len(s.words), len(other.words))]
	for i := range s.words {
		s.words[i] &= other.words[i]
	}
}

// Clone returns a copy with its own storage.
func (s ColumnSet) Clone() ColumnSet { return ColumnSet{slices.Clone(s.words)} }

// Has reports whether id is in s.
func (s ColumnSet) Has(id expr.ColumnID) bool {
	return int(id>>6) < len(s.words) && s.words[id>>6]&(1<<(id&63)) != 0
}

// HasAll reports whether every member of other is in s.
func (s ColumnSet) HasAll(other ColumnSet) bool {
	for id := range other.All() {
		if !s.Has(id) {
			return false
		}
	}
	return true
}

// Empty reports whether s has no member.
func (s ColumnSet) Empty() bool { return !s.Intersects(s) }

// Intersects reports whether the sets share a member.
func (s ColumnSet) Intersects(other ColumnSet) bool {
	for i := range min(len(s.words), len(other.words)) {
		if s.words[i]&other.words[i] != 0 {
			return true
		}
	}
	return false
}

// Covers reports whether every column that e reads is in s.
func (s ColumnSet) Covers(e *expr.Expr) bool {
	if e.Op == expr.Column {
		return s.Has(e.ID)
	}
	for _, arg := range e.Args {
		if !s.Covers(arg) {
			return false
		}
	}
	return true
}

// Touches reports whether e reads some column in s.
func (s ColumnSet) Touches(e *expr.Expr) bool {
	if e.Op == expr.Column {
		return s.Has(e.ID)
	}
	return slices.ContainsFunc(e.Args, s.Touches)
}

// All yields the members in ascending order.
func (s ColumnSet) All() iter.Seq[expr.ColumnID] {
	return func(yield func(expr.ColumnID) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(expr.ColumnID(i<<6 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
