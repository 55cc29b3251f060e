package kv

import (
	"bytes"

	"github.com/RaduBerinde/btreemap"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec/vector"
)

// tombstone stands in a tail for a stored row that has been deleted.
const tombstone row.Row = ""

// A tail holds the rows that differ from a body. Whatever it has under a row ID
// masks the stored row of that ID. Its trees are shared with its clones until they change.
type tail struct {
	rows *btreemap.BTreeMap[int64, row.Row]
	// entries holds, for each index, an entry for every row here. They are never stored.
	entries []*btreemap.BTreeMap[string, struct{}]
	live    int // rows that are not tombstones
	bytes   int
}

// A version is what a tail has under one row ID.
type version struct {
	row     row.Row
	present bool
}

func newTail(b *body) tail {
	t := tail{rows: newTree[int64, row.Row]()}
	for range b.indexes {
		t.entries = append(t.entries, newTree[string, struct{}]())
	}
	return t
}

func (t *tail) clone() tail {
	c := *t
	c.rows, c.entries = t.rows.Clone(), make([]*btreemap.BTreeMap[string, struct{}], len(t.entries))
	for i, entries := range t.entries {
		c.entries[i] = entries.Clone()
	}
	return c
}

func (t *tail) len() int { return t.rows.Len() }

func (t *tail) get(id int64) version {
	_, r, present := t.rows.Get(id)
	return version{row: r, present: present}
}

func (t *tail) each(yield func(int64, row.Row) bool) {
	t.rows.AscendFunc(btreemap.Min[int64](), btreemap.Max[int64](), yield)
}

// versionOf returns how the tail records that id now holds r. A deleted row that
// was never stored needs no tombstone.
func (b *body) versionOf(id int64, r row.Row) version {
	return version{row: r, present: r != tombstone || id <= b.lastID}
}

// set changes the tail and its entries, and returns what was there.
func (t *table) set(id int64, next version) (previous version) {
	if next.present {
		_, previous.row, previous.present = t.tail.rows.ReplaceOrInsert(id, next.row)
	} else {
		_, previous.row, previous.present = t.tail.rows.Delete(id)
	}
	t.tail.bytes += len(next.row) - len(previous.row)
	t.tail.live += min(len(next.row), 1) - min(len(previous.row), 1)

	var oldRoom, newRoom [64]byte
	for i, entries := range t.tail.entries {
		oldEntry := t.appendEntry(oldRoom[:0], i, id, previous.row)
		newEntry := t.appendEntry(newRoom[:0], i, id, next.row)
		if bytes.Equal(oldEntry, newEntry) {
			continue
		}
		if len(oldEntry) > 0 {
			entries.Delete(string(oldEntry))
		}
		if len(newEntry) > 0 {
			entries.ReplaceOrInsert(string(newEntry), struct{}{})
		}
	}
	return previous
}

// appendEntry adds the entry of r in index i to entry. A tombstone has none.
func (b *body) appendEntry(entry []byte, i int, id int64, r row.Row) []byte {
	if r == tombstone {
		return entry
	}
	return indexkey.AppendRowID(b.indexes[i].appendRowKey(entry, b.layout, r), id)
}

// eachEntry visits the entries of index i that lie in s. They must not be changed.
func (t *tail) eachEntry(i int, s span, backward bool, yield func(entry []byte) bool) {
	start, end := btreemap.GE(vector.AsString(s.start)), btreemap.LT(vector.AsString(s.end))
	visit := func(entry string, _ struct{}) bool { return yield(vector.AsBytes(entry)) }
	if backward {
		t.entries[i].DescendFunc(end, start, visit)
	} else {
		t.entries[i].AscendFunc(start, end, visit)
	}
}
