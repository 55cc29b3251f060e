package kv

import (
	"slices"
	"sort"
	"sync/atomic"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// A body is the part of a table that small writes leave alone: its description,
// its row groups and its indexes. It never changes.
type body struct {
	def      *catalog.Table
	layout   *row.Layout
	numbered int // the column that numbers itself, or -1
	// groups cover disjoint ranges of row IDs, in order. Every row in the tail
	// either replaces a row of theirs, or has an ID past lastID.
	groups  []*group
	indexes []index // follows def.Indexes
	// sketches follows def.Columns, and is nil if there are no groups.
	sketches []sketch.Sketch

	lastID      int64 // -1 if there are no groups
	storedRows  int64 // not marked deleted
	storedBytes int64
	statistics  atomic.Pointer[agedStatistics]
}

func newBody(def *catalog.Table, groups []*group, spaces []*indexSpace, sketches []sketch.Sketch) *body {
	b := &body{def: def, layout: row.NewLayout(def.Types()), numbered: def.Numbered(), groups: groups, lastID: -1}
	for _, g := range groups {
		b.lastID, b.sketches = g.lastID, sketches
		b.storedRows += int64(g.liveRows())
		b.storedBytes += int64(g.bytes())
	}
	for i, x := range def.Indexes {
		b.indexes = append(b.indexes, newIndex(b, x, spaces[i]))
	}
	return b
}

// withGroups returns b with other groups, and with added merged into its sketches.
func (b *body) withGroups(groups []*group, added []sketch.Sketch) *body {
	sketches := b.sketches
	if added != nil {
		sketches = slices.Clone(added)
		mergeSketches(sketches, b.sketches)
	}
	return newBody(b.def, groups, b.spaces(), sketches)
}

func mergeSketches(into, from []sketch.Sketch) {
	for i := range from {
		into[i].Merge(&from[i])
	}
}

func (b *body) spaces() []*indexSpace {
	spaces := make([]*indexSpace, len(b.indexes))
	for i := range b.indexes {
		spaces[i] = b.indexes[i].space
	}
	return spaces
}

// groupOf returns the position of the group whose range holds id, or -1.
func (b *body) groupOf(id int64) int {
	i := sort.Search(len(b.groups), func(i int) bool { return b.groups[i].lastID >= id })
	if i == len(b.groups) || b.groups[i].firstID > id {
		return -1
	}
	return i
}

// indexOf returns the position of the index with the given ID, or -1.
func (b *body) indexOf(id catalog.ID) int {
	return slices.IndexFunc(b.def.Indexes, func(x *catalog.Index) bool { return x.ID == id })
}

func (b *body) findIndex(x *catalog.Index) (int, error) {
	i := b.indexOf(x.ID)
	if i < 0 {
		return 0, fault.New(fault.NotFound, "table %q has no index %q", b.def.Name, x.Name)
	}
	return i, nil
}

func (b *body) fieldType(field int) types.Type {
	if field == RowIDField {
		return types.BigInt
	}
	return b.def.Columns[field].Type
}

// allFields lists the columns, and then RowIDField.
func (b *body) allFields() []int {
	fields := make([]int, 0, len(b.def.Columns)+1)
	for i := range b.def.Columns {
		fields = append(fields, i)
	}
	return append(fields, RowIDField)
}
