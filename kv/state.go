package kv

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/catalog/tree"
	"github.com/riffledb/riffle/vexec/fault"
)

// An edition names a run of edits by the writer. A state or a table may change in
// place only during the edition that made it, so ending an edition freezes them
// all at no cost, and the next edit copies just the path to what it changes.
type edition = tree.Edition

// A state describes the whole database. It is read through a snapshot of the
// store that holds the chunks and index entries that it names.
type state struct {
	edition edition
	catalog *catalog.Catalog
	tables  tree.Map[catalog.ID, *table]
	views   tree.Map[catalog.ID, *catalog.View]
}

func (s *state) table(id catalog.ID) *table {
	t, _ := s.tables.Get(id)
	return t
}

func (s *state) view(id catalog.ID) *catalog.View {
	v, _ := s.views.Get(id)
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
