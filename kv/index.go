package kv

import (
	"bytes"
	"cmp"
	"slices"
	"sort"
	"strings"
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
// It has an entry for every stored row that is not marked deleted, and may have
// others: an entry counts only if the reader sees that row, with that key. So
// entries can be written ahead of a commit, and need not be removed by one.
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
	// No stored key lies below least, or at or above limit.
	least, limit []byte
	// dense lists, in order, the groups in which a lone integer key has as many
	// possible values as there are rows. A row is then likely to be where its key says.
	dense []denseGroup
}

type denseGroup struct {
	firstKey, lastKey int64
	group             *group
}

func newIndex(b *body, def *catalog.Index, space *indexSpace) index {
	x := index{Index: def, columns: b.def.Columns, space: space, least: []byte{indexkey.End}}
	column := b.def.Columns[def.Columns[0]]
	isCounter := def.Unique() && len(def.Columns) == 1 && column.Type.Physical() == types.PhysicalInt64
	for _, g := range b.groups {
		bounds := b.bounds(g, def.Columns[0], vexec.WholeMorsel)
		x.widen(bounds, column.NoCase)
		if isCounter && bounds.NoNulls && bounds.Max.Int64()-bounds.Min.Int64() == int64(g.rows-1) {
			x.dense = append(x.dense, denseGroup{bounds.Min.Int64(), bounds.Max.Int64(), g})
		}
	}
	slices.SortFunc(x.dense, func(a, b denseGroup) int { return cmp.Compare(a.lastKey, b.lastKey) })
	return x
}

func (x *index) widen(bounds vexec.Bounds, noCase bool) {
	least, limit := []byte{}, []byte{indexkey.End}
	if !noCase && (!bounds.Min.IsNull() || bounds.AllNull) {
		least = indexkey.Append(nil, bounds.Min)
	}
	if !noCase && bounds.NoNulls && !bounds.Max.IsNull() {
		limit = append(indexkey.Append(nil, bounds.Max), indexkey.End)
	}
	if bytes.Compare(least, x.least) < 0 {
		x.least = least
	}
	if bytes.Compare(limit, x.limit) > 0 {
		x.limit = limit
	}
}

// mayStore reports whether a stored row may have an entry in s.
func (x *index) mayStore(s span) bool {
	return bytes.Compare(s.start, x.limit) < 0 && bytes.Compare(s.end, x.least) > 0
}

// guess returns where the row with this lone key probably is, or a nil group.
func (x *index) guess(key int64) (g *group, position int) {
	i := sort.Search(len(x.dense), func(i int) bool { return x.dense[i].lastKey >= key })
	if i == len(x.dense) || x.dense[i].firstKey > key {
		return nil, 0
	}
	return x.dense[i].group, int(key - x.dense[i].firstKey)
}

// appendValue adds the value of key column i to key.
func (x *index) appendValue(key []byte, i int, value types.Value) []byte {
	if x.columns[x.Columns[i]].NoCase && !value.IsNull() && value.Type.ID == types.VarcharID {
		value = types.NewString(value.Type, strings.ToLower(value.Text()))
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
		key = x.appendValue(key, i, layout.Value(r, col))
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

var wholeIndex = span{end: []byte{indexkey.End}}

// prefixSpan returns the entries that start with key, whose array it may extend.
func prefixSpan(key []byte) span { return span{start: key, end: append(key, indexkey.End)} }
