package kv

import (
	"bytes"

	"github.com/riffledb/riffle/catalog/tree"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec/vector"
)

// tombstone stands in a tail for a stored row that has been deleted.
const tombstone row.Row = ""

// A tail holds the rows that differ from a body. Whatever it has under a row ID
// masks the stored row of that ID. Its versions share their trees.
type tail struct {
	rows tree.Map[int64, row.Row]
	// entries holds, for each index, an entry for every row here. They are never stored.
	entries []tree.Map[string, struct{}]
	live    int // rows that are not tombstones
	bytes   int
}

// A version is what a tail has under one row ID.
type version struct {
	row     row.Row
	present bool
}

func newTail(b *body) tail { return tail{entries: make([]tree.Map[string, struct{}], len(b.indexes))} }

func (t *tail) len() int { return t.rows.Len() }

func (t *tail) get(id int64) version {
	r, present := t.rows.Get(id)
	return version{row: r, present: present}
}

// versionOf returns how the tail records that id now holds r. A deleted row that
// was never stored needs no tombstone.
func (b *body) versionOf(id int64, r row.Row) version {
	return version{row: r, present: r != tombstone || id <= b.lastID}
}

// set changes the tail and its entries, and returns what was there.
func (t *table) set(id int64, next version) (previous version) {
	if next.present {
		previous.row, previous.present = t.tail.rows.Set(t.edition, id, next.row)
	} else {
		previous.row, previous.present = t.tail.rows.Delete(t.edition, id)
	}
	t.tail.bytes += len(next.row) - len(previous.row)
	t.tail.live += min(len(next.row), 1) - min(len(previous.row), 1)

	var oldRoom, newRoom [64]byte
	for i := range t.tail.entries {
		entries := &t.tail.entries[i]
		oldEntry := t.appendEntry(oldRoom[:0], i, id, previous.row)
		newEntry := t.appendEntry(newRoom[:0], i, id, next.row)
		if bytes.Equal(oldEntry, newEntry) {
			continue
		}
		if len(oldEntry) > 0 {
			entries.Delete(t.edition, string(oldEntry))
		}
		if len(newEntry) > 0 {
			entries.Set(t.edition, string(newEntry), struct{}{})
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

// firstEntry returns the first entry of index i that a walk through s meets after
// the entry past, which may be nil, or nil if there is none. It must not be changed.
func (t *tail) firstEntry(i int, s span, backward bool, past []byte) (first []byte) {
	if past != nil && backward {
		s.end = past
	} else if past != nil {
		s.start = past
	}
	t.entries[i].Range(vector.AsString(s.start), vector.AsString(s.end), backward, func(entry string, _ struct{}) bool {
		if entry != string(past) {
			first = vector.AsBytes(entry)
		}
		return first == nil
	})
	return first
}
