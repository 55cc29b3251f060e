package kv

import (
	"bytes"
	"slices"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/types"
)

// lookup appends to hits at most limit rows, or all if it is 0, whose key in index i starts with prefix.
func (p *probe) lookup(hits []hit, i int, prefix []types.Value, limit int) ([]hit, error) {
	x := &p.table.indexes[i]
	if x.Unique() && len(prefix) == len(x.Columns) && !p.reader.unsettled {
		if h, found, err := p.guess(x, prefix[0]); found || err != nil {
			return append(hits, h), err
		}
		limit = 1
	}
	key, matches := x.appendPrefix(p.soughtKey[:0], prefix)
	if p.soughtKey = slices.Grow(key, 1); !matches {
		return hits, nil
	}
	return p.collect(hits, i, prefixSpan(p.soughtKey), limit)
}

// guess looks for a key where it would be if keys rose one by one, as they do in
// a table that numbers itself. That spares the store a seek.
func (p *probe) guess(x *index, key types.Value) (h hit, found bool, err error) {
	g, position := x.guess(key.Int64())
	if g == nil || key.IsNull() || g.isDeleted(position) {
		return h, false, nil
	}
	id, err := p.storedValue(g, uint16(position), RowIDField)
	if err != nil {
		return h, false, err
	}
	h = hit{id: id.Int64(), group: g, position: uint16(position)}
	if v := p.table.tail.get(h.id); v.present {
		if h = (hit{id: h.id, row: v.row}); v.row == tombstone {
			return h, false, nil
		}
	}
	there, err := p.value(h, x.Columns[0])
	return h, err == nil && !there.IsNull() && there.Int64() == key.Int64(), err
}

// collect appends to hits at most limit rows of s, or all if it is 0.
func (p *probe) collect(hits []hit, i int, s span, limit int) ([]hit, error) {
	enough := len(hits) + limit
	err := p.walk(i, s, false, func(h hit) bool {
		hits = append(hits, h)
		return len(hits) != enough
	})
	return hits, err
}

// walk visits the rows that have an entry in s, in the order of index i, while
// visit returns true. It merges the tail's entries with the stored ones.
func (p *probe) walk(i int, s span, backward bool, visit func(hit) bool) error {
	if bytes.Compare(s.start, s.end) >= 0 {
		return nil
	}
	stored := storedWalk{probe: p, index: &p.table.indexes[i], backward: backward}
	if err := stored.start(s); err != nil {
		return err
	}
	more := true
	p.table.tail.eachEntry(i, s, backward, func(entry []byte) bool {
		_, id := indexkey.Split(entry)
		more = stored.visitUpTo(entry, visit) && visit(hit{id: id, row: p.table.tail.get(id).row})
		return more
	})
	if more {
		stored.visitUpTo(nil, visit)
	}
	return stored.finish()
}

// A storedWalk goes through the entries of a span that are in the store.
type storedWalk struct {
	probe    *probe
	index    *index
	backward bool
	iterator *store.Iterator
	valid    bool
	err      error
}

func (w *storedWalk) start(s span) (err error) {
	if !w.index.mayStore(s) {
		return nil
	}
	p := w.probe
	p.startKey = w.index.space.appendStoreKey(p.startKey[:0], s.start)
	p.endKey = w.index.space.appendStoreKey(p.endKey[:0], s.end)
	if w.iterator, err = p.reader.disk.Iterate(p.startKey, p.endKey); err != nil {
		return err
	}
	if w.backward {
		w.valid = w.iterator.Last()
	} else {
		w.valid = w.iterator.First()
	}
	return nil
}

// visitUpTo visits the entries that come before limit, or all if it is nil, and reports whether to go on.
func (w *storedWalk) visitUpTo(limit []byte, visit func(hit) bool) bool {
	for ; w.valid; w.advance() {
		entry := w.iterator.Key()[entryPrefixSize:]
		if limit != nil && (bytes.Compare(entry, limit) > 0) != w.backward {
			return true
		}
		h, counts, err := w.probe.resolve(w.index, entry)
		if w.err = err; err != nil || counts && !w.probe.table.tail.get(h.id).present && !visit(h) {
			return false
		}
	}
	return w.iterator == nil || w.iterator.Error() == nil
}

func (w *storedWalk) advance() {
	if w.backward {
		w.valid = w.iterator.Prev()
	} else {
		w.valid = w.iterator.Next()
	}
}

func (w *storedWalk) finish() error {
	if w.iterator != nil {
		if err := w.iterator.Finish(); err != nil {
			return err
		}
	}
	return w.err
}

// resolve returns the stored row of an entry, and whether that row exists and has that key.
func (p *probe) resolve(x *index, entry []byte) (h hit, counts bool, err error) {
	if len(entry) <= indexkey.RowIDSize {
		return h, false, damaged("index %q has a short entry", x.Name)
	}
	key, id := indexkey.Split(entry)
	if h, counts, err = p.findStored(id); !counts {
		return h, false, err
	}
	actual, err := p.keyOf(x, h)
	return h, err == nil && bytes.Equal(actual, key), err
}
