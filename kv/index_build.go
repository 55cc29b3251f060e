package kv

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/vector"
)

// An indexBuild adds groups to an index, in a transaction. If the index is unique,
// the first key that two rows then share is left for the end of the statement to report.
type indexBuild struct {
	tx    *Tx
	body  *body // which has the new groups
	index *index

	// before reads the table as it was, and after reads body.
	before, after *probe
	oldIndex      int // the position of the index in the table as it was, or -1 if it had no entries
	previousKey   []byte
	foundShared   bool
}

// indexGroups adds groups to index i of b, which will be the body of t. tx can read their chunks.
func (tx *Tx) indexGroups(j *job, t *table, b *body, i int, groups []*group) error {
	x := &b.indexes[i]
	build := &indexBuild{
		tx: tx, body: b, index: x,
		before: tx.newProbe(t), after: tx.newProbe(&table{body: b}), oldIndex: -1,
	}
	defer build.before.close()
	defer build.after.close()
	if t.rows > 0 {
		build.oldIndex = t.indexOf(x.ID)
	}
	sorter := tx.db.newSorter(j.account)
	defer sorter.Close()
	if err := tx.eachEntry(tx.ctx, b, x, x.unsorted(groups), sorter.Add); err != nil {
		return store.Failure(err)
	}
	if !x.Unique() {
		return j.writeEntries(x.space, sorter, nil)
	}
	if err := j.writeEntries(x.space, sorter, build.watchEntry); err != nil {
		return err
	}
	return build.watchSortedGroups()
}

// watchEntry sees the new entries in order.
func (b *indexBuild) watchEntry(entry []byte) (err error) {
	key, _ := indexkey.Split(entry)
	if b.foundShared || indexkey.HasNull(key) {
		return nil
	}
	b.foundShared = bytes.Equal(key, b.previousKey)
	b.previousKey = slices.Grow(append(b.previousKey[:0], key...), 1)
	if !b.foundShared && len(b.index.sorted) > 0 {
		_, err = b.after.walkSorted(b.index, prefixSpan(b.previousKey), false, func(h hit, _ []byte) bool {
			b.foundShared = h.id > b.before.table.lastID || b.oldIndex < 0 && !b.before.table.tail.get(h.id).present
			return false
		})
	}
	if err != nil {
		return err
	}
	return b.watchOldRows(b.previousKey)
}

// watchOldRows looks for key, whose array it may extend, among the rows that the table had.
func (b *indexBuild) watchOldRows(key []byte) (err error) {
	if !b.foundShared && b.oldIndex >= 0 {
		b.foundShared, err = b.before.hasRowIn(b.oldIndex, prefixSpan(key))
	}
	if b.foundShared {
		b.tx.suspect(b.body.def, b.index.Index, key)
	}
	return err
}

// watchSortedGroups tries the keys of each new sorted group whose range holds an old row.
func (b *indexBuild) watchSortedGroups() error {
	for _, g := range b.index.sorted {
		if b.foundShared || b.oldIndex < 0 || g.firstID <= b.before.table.lastID {
			continue
		}
		overlaps, err := b.before.hasRowIn(b.oldIndex, g.keySpan())
		if overlaps {
			err = b.tx.eachEntry(b.tx.ctx, b.body, b.index, []*group{g.group}, func(entry []byte) error {
				if key, _ := indexkey.Split(entry); !b.foundShared {
					return b.watchOldRows(key)
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// eachEntry visits, in table order, the entry in x of each row of groups that is not marked deleted.
func (r *reader) eachEntry(ctx context.Context, b *body, x *index, groups []*group, visit func([]byte) error) error {
	width := len(x.Columns)
	m := r.newGroupMorsel(b, append(slices.Clip(x.Columns), RowIDField))
	defer m.close()
	batch := vector.NewBatch(width + 1)
	var entry []byte
	for _, g := range groups {
		m.show(g, nil)
		for block := range blockCount(g.rows) {
			if err := cmp.Or(store.Failure(ctx.Err()), m.readBatch(block, batch)); err != nil {
				return err
			}
			for i, id := range vector.Values[int64](batch.Cols[width]) {
				if g.isDeleted(block*vector.BatchRows + i) {
					continue
				}
				entry = indexkey.AppendRowID(x.appendVectorKey(entry[:0], batch.Cols[:width], i), id)
				if err := visit(entry); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
