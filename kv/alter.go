package kv

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// AlterTable replaces the table that has def.ID by def, an edited clone, and returns the
// new description. Parts are matched by ID: a column with ID zero is added, and old
// rows show its Backfill; an index with ID zero is built, and checked if unique;
// what def lacks is dropped. All else may change freely, except a column's type.
func (tx *Tx) AlterTable(def *catalog.Table) (*catalog.Table, error) {
	t, err := tx.prepareAlter(def)
	if err != nil {
		return nil, err
	}
	def = def.Clone()
	sources, err := tx.matchColumns(t.def, def)
	if err != nil {
		return nil, err
	}
	spaces := make([]*indexSpace, len(def.Indexes))
	for i, x := range def.Indexes {
		if old := t.indexOf(x.ID); old >= 0 {
			spaces[i] = t.indexes[old].space
		} else {
			x.ID, spaces[i] = tx.newID(), tx.newSpace()
		}
	}
	altered := newBody(def, remapGroups(t.groups, sources), spaces, remapSketches(t.sketches, sources))
	for i, x := range def.Indexes {
		if t.indexOf(x.ID) < 0 {
			if err := tx.buildIndex(t, altered, i); err != nil {
				return nil, err
			}
		}
	}
	s := tx.editSchema(def.ID)
	s.catalog = s.catalog.Without(t.def.Owner, t.def.Name).WithTable(def)
	t = tx.edit(t)
	if err := tx.moveTail(t, altered, sources); err != nil || t.numbered < 0 {
		return def, err
	}
	// The column may not have numbered itself before.
	greatest, err := tx.greatestPresent(t)
	t.highWater = max(t.highWater, greatest)
	return def, err
}

// prepareAlter returns the table to alter. If def adds an index, no stored row is masked.
func (tx *Tx) prepareAlter(def *catalog.Table) (*table, error) {
	if tx.ended {
		return nil, errTxEnded
	}
	t := tx.state.table(def.ID)
	if t == nil || t.def.Owner != def.Owner {
		return nil, fault.New(fault.NotFound, "table %q does not exist", def.Name)
	}
	if err := checkTable(def); err != nil {
		return nil, err
	}
	if !catalog.SameName(t.def.Name, def.Name) {
		if err := tx.checkNameFree(def.Owner, def.Name); err != nil {
			return nil, err
		}
	}
	addsIndex := slices.ContainsFunc(def.Indexes, func(x *catalog.Index) bool { return t.indexOf(x.ID) < 0 })
	if addsIndex && len(t.groups) > 0 && t.tail.len() > 0 {
		return tx.fold(t, false)
	}
	return t, nil
}

// matchColumns gives IDs to the new columns of def, and returns each column's position in old, or -1.
func (tx *Tx) matchColumns(old, def *catalog.Table) (sources []int, err error) {
	positions := make(map[catalog.ID]int, len(old.Columns))
	for i, column := range old.Columns {
		positions[column.ID] = i
	}
	for i := range def.Columns {
		column := &def.Columns[i]
		source, kept := positions[column.ID]
		switch {
		case kept && old.Columns[source].Type != column.Type:
			return nil, fault.New(fault.Unsupported, "the type of column %q cannot be changed in place", column.Name)
		case kept:
			column.Backfill = old.Columns[source].Backfill
		default:
			source, column.ID, column.Backfill = -1, tx.newID(), column.Backfill.Clone()
			column.Backfill.Type = column.Type
		}
		sources = append(sources, source)
	}
	return sources, nil
}

func remapGroups(groups []*group, sources []int) []*group {
	remapped := slices.Clone(groups)
	for i, g := range groups {
		if columns := remap(g.columns, sources); !slices.Equal(columns, g.columns) {
			copied := *g
			copied.columns, remapped[i] = columns, &copied
		}
	}
	return remapped
}

func remapSketches(sketches []sketch.Sketch, sources []int) []sketch.Sketch {
	if sketches == nil {
		return nil
	}
	return remap(sketches, sources)
}

// remap returns the element of old for each of sources, or the zero value for -1.
func remap[T any](old []T, sources []int) []T {
	remapped := make([]T, len(sources))
	for i, source := range sources {
		if source >= 0 {
			remapped[i] = old[source]
		}
	}
	return remapped
}

// buildIndex fills index i of b, which will be the body of t.
func (tx *Tx) buildIndex(t *table, b *body, i int) error {
	j := tx.db.newJob(tx.ctx, b.def)
	defer tx.adopt(j)
	return tx.indexGroups(j, t, b, i, b.groups)
}

// moveTail gives t the body b, and repacks its tail for b's columns and indexes.
func (tx *Tx) moveTail(t *table, b *body, sources []int) error {
	old, oldTail := t.body, t.tail
	t.rebase(b)
	t.knowsGreatest = false
	addsIndex := slices.ContainsFunc(b.def.Indexes, func(x *catalog.Index) bool { return old.indexOf(x.ID) < 0 })
	values := make([]types.Value, len(sources))
	for id, r := range oldTail.rows.All {
		if r == tombstone {
			t.set(id, t.versionOf(id, r))
			continue
		}
		for col, source := range sources {
			if values[col] = b.def.Columns[col].Backfill; source >= 0 {
				values[col] = old.layout.Value(r, source)
			}
		}
		packed, err := tx.pack(b, values)
		if err == nil && addsIndex {
			err = tx.watchKeys(t, packed, nil)
		}
		if err != nil {
			return err
		}
		t.set(id, t.versionOf(id, packed))
	}
	return nil
}
