package kv

import (
	"cmp"
	"slices"

	"github.com/RaduBerinde/btreemap"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/vexec/fault"
)

// treeDegree trades the depth of a tree against the bytes copied by its first change after a freeze.
const treeDegree = 12

func newTree[K cmp.Ordered, V any]() *btreemap.BTreeMap[K, V] {
	return btreemap.NewWithFreeList(treeDegree, cmp.Compare[K], btreemap.NewFreeList[K, V](0))
}

// An edition names a run of edits by the writer. A state or a table may change in
// place only during the edition that made it, so ending an edition freezes them
// all at no cost, and the next edit copies just the path to what it changes.
type edition uint64

// A state describes the whole database. It is read through a snapshot of the
// store that holds the chunks and index entries that it names.
type state struct {
	edition edition
	catalog *catalog.Catalog
	tables  *btreemap.BTreeMap[catalog.ID, *table]
	views   *btreemap.BTreeMap[catalog.ID, *catalog.View] // copied by each change
}

func (s *state) table(id catalog.ID) *table {
	_, t, _ := s.tables.Get(id)
	return t
}

func (s *state) view(id catalog.ID) *catalog.View {
	_, v, _ := s.views.Get(id)
	return v
}

// find returns the table that def describes, or described with the same columns.
func (s *state) find(def *catalog.Table) (*table, error) {
	t := s.table(def.ID)
	if t == nil {
		return nil, fault.New(fault.NotFound, "table %q does not exist", def.Name)
	}
	if t.def != def && !slices.EqualFunc(t.def.Columns, def.Columns, sameColumn) {
		return nil, fault.New(fault.Transaction, "table %q was altered after the statement was planned", def.Name)
	}
	return t, nil
}

func sameColumn(a, b catalog.Column) bool { return a.ID == b.ID }

func (s *state) eachTable(yield func(catalog.ID, *table) bool) {
	s.tables.AscendFunc(btreemap.Min[catalog.ID](), btreemap.Max[catalog.ID](), yield)
}

func (s *state) eachView(yield func(catalog.ID, *catalog.View) bool) {
	s.views.AscendFunc(btreemap.Min[catalog.ID](), btreemap.Max[catalog.ID](), yield)
}
