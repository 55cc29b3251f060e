package kv

import (
	"bytes"
	"context"
	"fmt"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Check verifies chunks, bounds, indexes, NOT NULL and UNIQUE, and describes
// each fault that it finds. CHECK and FOREIGN KEY are SQL, and so are the caller's.
func (s *Snapshot) Check(ctx context.Context) (problems []string, err error) {
	c := &checker{reader: &s.reader, ctx: ctx, account: s.db.pool.NewAccount(), ids: map[uint64]bool{}}
	defer c.account.Close()
	// The records were read at open, so only their checksums are left to test.
	err = s.disk.Each(makeKey(recordKind), makeKey(logKind+1), func(_, _ []byte) error { return ctx.Err() })
	if fault.CodeOf(err) == fault.Corrupt {
		c.problems = append(c.problems, fmt.Sprintf("the records of tables: %v", err))
	} else if err != nil {
		return nil, err
	}
	for _, t := range s.state.tables.All {
		c.table = t
		if err := c.checkTable(); err != nil {
			return nil, err
		}
	}
	return c.problems, nil
}

type checker struct {
	reader   *reader
	ctx      context.Context
	account  *memory.Account
	table    *table
	ids      map[uint64]bool // those that have been met
	problems []string
	values   vector.Vector
}

// note turns an error that tells of damage into a problem, and returns any other.
func (c *checker) note(err error, place string) error {
	const maxProblems = 100
	if code := fault.CodeOf(err); code != fault.Corrupt && code != fault.Unique {
		return err
	}
	if len(c.problems) < maxProblems {
		c.problems = append(c.problems, fmt.Sprintf("table %q, %s: %v", c.table.def.Name, place, err))
	}
	return nil
}

func flaw(format string, args ...any) error { return fault.New(fault.Corrupt, format, args...) }

func (c *checker) checkTable() error {
	t := c.table
	if err := c.note(c.checkIDs(), "IDs"); err != nil {
		return err
	}
	for i, g := range t.groups {
		for _, field := range t.allFields() {
			name := "row IDs"
			if field != RowIDField {
				name = fmt.Sprintf("column %q", t.def.Columns[field].Name)
			}
			if err := c.note(c.checkField(g, field), fmt.Sprintf("row group %d, %s", i, name)); err != nil {
				return err
			}
		}
	}
	if err := c.note(c.checkRows(), "rows"); err != nil {
		return err
	}
	for i, x := range t.def.Indexes {
		if err := c.note(c.checkIndex(i), fmt.Sprintf("index %q", x.Name)); err != nil {
			return err
		}
	}
	return nil
}

// checkIDs requires that each ID of the table be its own, and not be given out again.
func (c *checker) checkIDs() error {
	t := c.table
	ids := []uint64{uint64(t.def.ID)}
	for _, column := range t.def.Columns {
		ids = append(ids, uint64(column.ID))
	}
	for _, x := range t.indexes {
		ids = append(ids, uint64(x.ID), x.space.id)
	}
	for _, g := range t.groups {
		for stored := range g.eachChunk {
			ids = append(ids, stored.id)
		}
	}
	for _, id := range ids {
		if c.ids[id] || id > c.reader.db.lastID.Load() {
			return flaw("ID %d is used twice, or has not been given out", id)
		}
		c.ids[id] = true
	}
	return nil
}

// checkField reads a chunk from the store, not the cache, and compares it with its summary.
func (c *checker) checkField(g *group, field int) error {
	stored := g.chunkOf(field)
	if err := c.ctx.Err(); err != nil || stored == nil {
		return store.Failure(err)
	}
	page, err := memory.Make[byte](c.account, stored.size)
	if err != nil {
		return err
	}
	defer memory.Free(c.account, page)
	opened, err := c.reader.load(stored, page)
	if err != nil {
		return err
	}
	allNulls, first, previous := 0, int64(0), int64(0)
	for block := range blockCount(g.rows) {
		if err := opened.ReadBlock(block, &c.values); err != nil {
			return err
		}
		nulls, err := checkBounds(&c.values, stored.summary.Bounds(block), stored.summary.Bounds(vexec.WholeMorsel))
		if err != nil {
			return err
		}
		if allNulls += nulls; nulls != stored.summary.Nulls(block) {
			return flaw("block %d has %d NULLs, but %d are recorded", block, nulls, stored.summary.Nulls(block))
		}
		if field != RowIDField && !stored.rises {
			continue
		}
		if !rises(&c.values) || block > 0 && c.values.Value(0).Int64() <= previous {
			return flaw("block %d is out of order", block)
		}
		if previous = c.values.Value(c.values.Len() - 1).Int64(); block == 0 {
			first = c.values.Value(0).Int64()
		}
	}
	// A search of a rising field counts on its ends being exact.
	bounds := stored.summary.Bounds(vexec.WholeMorsel)
	if field == RowIDField && (first != g.firstID || previous != g.lastID) ||
		stored.rises && (first != bounds.Min.Int64() || previous != bounds.Max.Int64()) {
		return flaw("its values do not span the recorded range")
	}
	if recorded := stored.summary.Nulls(vexec.WholeMorsel); allNulls != recorded {
		return flaw("it has %d NULLs, but %d are recorded", allNulls, recorded)
	}
	return nil
}

func checkBounds(v *vector.Vector, claims ...vexec.Bounds) (nulls int, err error) {
	for i := range v.Len() {
		value := v.Value(i)
		if value.IsNull() {
			nulls++
			continue
		}
		for _, b := range claims {
			if !b.Min.IsNull() && types.Compare(value, b.Min) < 0 ||
				!b.Max.IsNull() && types.Compare(value, b.Max) > 0 {
				return 0, flaw("a value lies outside the recorded bounds")
			}
		}
	}
	return nulls, nil
}

// checkRows counts the rows that a scan sees, and looks for NULLs where there must be none.
func (c *checker) checkRows() error {
	t := c.table
	plan, err := c.reader.planScan(t)
	if err != nil {
		return err
	}
	cursor := &scanCursor{reader: c.reader, body: t.body, plan: plan, fields: t.allFields()}
	r := cursor.NewReader()
	defer r.Close()
	rows := int64(0)
	for unit := range cursor.Units() {
		err := r.Read(unit, func(m vexec.Morsel) error {
			if rows += int64(m.Rows()); m.Hidden() != nil {
				rows -= int64(m.Hidden().Count(m.Rows()))
			}
			return c.checkNotNull(m)
		})
		if err != nil {
			return err
		}
	}
	if rows != t.rows {
		return flaw("there are %d, but %d are recorded", rows, t.rows)
	}
	return nil
}

func (c *checker) checkNotNull(m vexec.Morsel) error {
	for col, column := range c.table.def.Columns {
		for block := range blockCount(m.Rows()) {
			if !column.NotNull || m.Bounds(col, block).NoNulls {
				continue
			}
			if err := m.ReadBlock(col, block, &c.values); err != nil {
				return err
			}
			for i := range c.values.Len() {
				if c.values.IsNull(i) && (m.Hidden() == nil || !m.Hidden().Get(block*vector.BatchRows+i)) {
					return flaw("column %q is NOT NULL, but holds a NULL", column.Name)
				}
			}
		}
	}
	return nil
}

// checkIndex compares the sorted entries that the rows should have with those in the
// store, which may have more, and then looks for unique keys that two rows share.
func (c *checker) checkIndex(i int) error {
	t, x := c.table, &c.table.indexes[i]
	sorter := c.reader.db.newSorter(c.account)
	defer sorter.Close()
	if err := c.reader.eachEntry(c.ctx, t.body, x, t.groups, sorter.Add); err != nil {
		return store.Failure(err)
	}
	it, err := c.reader.disk.Iterate(makeKey(entryKind, x.space.id), makeKey(entryKind, x.space.id+1))
	if err != nil {
		return err
	}
	valid, short := it.First(), false
	// skipTo passes the stored entries below limit, which are read so that damage to them shows too.
	skipTo := func(limit []byte) {
		for ; valid && bytes.Compare(it.Key()[entryPrefixSize:], limit) < 0; valid = it.Next() {
			short = short || len(it.Key()) <= entryPrefixSize+indexkey.RowIDSize
		}
	}
	var previous []byte
	err = sorter.Each(func(entry []byte) error {
		skipTo(entry)
		key, id := indexkey.Split(entry)
		stored := valid && bytes.Equal(it.Key()[entryPrefixSize:], entry)
		if g := t.groupOf(id); !stored && (g < 0 || !x.isSorted(t.groups[g])) {
			return flaw("it has no entry for row %d", id)
		}
		repeated := bytes.Equal(key, previous)
		if previous = append(previous[:0], key...); repeated {
			return c.checkKey(i, key)
		}
		return c.ctx.Err()
	})
	if err == nil {
		skipTo([]byte{indexkey.End})
	}
	if failure := it.Finish(); failure != nil {
		return failure
	}
	if err == nil && (short || valid) {
		return flaw("it has a malformed entry")
	}
	for entry := range t.tail.entries[i].All {
		if key, _ := indexkey.Split(vector.AsBytes(entry)); err == nil {
			err = c.checkKey(i, key)
		}
	}
	return store.Failure(err)
}

func (c *checker) checkKey(i int, key []byte) error {
	if !c.table.indexes[i].Unique() || indexkey.HasNull(key) {
		return nil
	}
	return c.reader.checkUnique(c.ctx, c.table, i, key, key)
}
