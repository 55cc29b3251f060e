package kv

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// An indexSpace is the range of keys that holds an index's entries for row groups.
//
// It has an entry for every stored row that is not marked deleted or in a sorted group,
// and may have others: an entry counts only if the reader sees such a row, with that
// key. So entries can be written ahead of a commit, and need not be removed by one.
type indexSpace struct {
	id uint64
	// entries estimates how many there are. No rollback lowers it, as none removes them.
	entries atomic.Int64
}

// An index is what a body knows of one of its indexes.
type index struct {
	*catalog.Index
	columns []catalog.Column // all of the table's
	space   *indexSpace
	sorted  []sortedGroup
	// These describe the other groups, which need entries. No key of theirs lies below least, or at or above limit.
	enteredRows  int64
	least, limit []byte
	// ceiling is above every stored key, in any group.
	ceiling []byte
}

func newIndex(b *body, def *catalog.Index, space *indexSpace) index {
	x := index{Index: def, columns: b.def.Columns, space: space}
	for _, g := range b.groups {
		if !x.takeIfSorted(g) {
			x.widen(b.bounds(g, def.Columns[0], vexec.WholeMorsel), b.def.Columns[def.Columns[0]].NoCase)
			x.enteredRows += int64(g.liveRows())
		}
	}
	x.ceiling = x.limit
	if n := len(x.sorted); n > 0 {
		x.ceiling = slices.MaxFunc([][]byte{x.limit, x.sorted[n-1].keySpan().end}, bytes.Compare)
	}
	return x
}

// unsorted returns those of groups that need entries.
func (x *index) unsorted(groups []*group) []*group {
	return slices.DeleteFunc(slices.Clone(groups), x.isSorted)
}

func (x *index) widen(bounds vexec.Bounds, noCase bool) {
	least, limit := []byte{}, []byte{indexkey.End}
	if !noCase && (!bounds.Min.IsNull() || bounds.AllNull) {
		least = indexkey.Append(nil, bounds.Min)
	}
	if !noCase && bounds.NoNulls && !bounds.Max.IsNull() {
		limit = append(indexkey.Append(nil, bounds.Max), indexkey.End)
	}
	if x.enteredRows == 0 || bytes.Compare(least, x.least) < 0 {
		x.least = least
	}
	if bytes.Compare(limit, x.limit) > 0 {
		x.limit = limit
	}
}

// mayStore reports whether an entry in s may count.
func (x *index) mayStore(s span) bool {
	return x.enteredRows > 0 && bytes.Compare(s.start, x.limit) < 0 && bytes.Compare(s.end, x.least) > 0
}

// appendValue adds the value of key column i to key.
func (x *index) appendValue(key []byte, i int, value types.Value) []byte {
	if x.columns[x.Columns[i]].NoCase && !value.IsNull() && value.Type.ID == types.VarcharID {
		value = types.NewString(value.Type, catalog.FoldCase(value.Text()))
	}
	return indexkey.Append(key, value)
}

// appendPrefix adds values of the leading key columns to key, and reports whether none was NULL.
func (x *index) appendPrefix(key []byte, values []types.Value) ([]byte, bool) {
	for i, value := range values {
		if value.IsNull() {
			return key, false
		}
		key = x.appendValue(key, i, value)
	}
	return key, true
}

// appendRowKey adds the key of a row of the tail to key.
func (x *index) appendRowKey(key []byte, layout *row.Layout, r row.Row) []byte {
	for i, col := range x.Columns {
		if n, ok := layout.Int64(r, col); ok && x.columns[col].Type.Physical() == types.PhysicalInt64 {
			key = indexkey.AppendInteger(key, n)
		} else {
			key = x.appendValue(key, i, layout.Value(r, col))
		}
	}
	return key
}

// appendVectorKey adds the key of a row of vectors, one for each key column, to key.
func (x *index) appendVectorKey(key []byte, vectors []*vector.Vector, position int) []byte {
	for i, v := range vectors {
		key = x.appendValue(key, i, v.Value(position))
	}
	return key
}

// appendStoreKey adds the store's key for an entry, or for a part of one, to key.
func (s *indexSpace) appendStoreKey(key, entry []byte) []byte {
	return append(appendKey(key, entryKind, s.id), entry...)
}

// A span is the entries from start up to end.
type span struct{ start, end []byte }

// prefixSpan returns the entries that start with key, whose array it may extend.
func prefixSpan(key []byte) span { return span{start: key, end: append(key, indexkey.End)} }
