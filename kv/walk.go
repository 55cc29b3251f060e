package kv

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/types"
)

// lookup appends to hits at most limit rows, or all if it is 0, whose key in index i starts with prefix.
func (p *probe) lookup(hits []hit, i int, prefix []types.Value, limit int) ([]hit, error) {
	x := &p.table.indexes[i]
	if x.Unique() && len(prefix) == len(x.Columns) && !p.reader.unsettled {
		limit = 1
	}
	key, matches := x.appendPrefix(p.soughtKey[:0], prefix)
	if p.soughtKey = slices.Grow(key, 1); !matches {
		return hits, nil
	}
	return p.collect(hits, i, prefixSpan(p.soughtKey), limit)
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

// walk visits the rows that have an entry in s, in the order of index i, while visit
// returns true. It merges the sorted groups, the stored entries and the tail's.
func (p *probe) walk(i int, s span, backward bool, visit func(hit) bool) (err error) {
	if bytes.Compare(s.start, s.end) >= 0 {
		return nil
	}
	x, more := &p.table.indexes[i], true
	w := entryWalk{probe: p, position: i, rest: s, backward: backward}
	if err := w.start(); err != nil {
		return err
	}
	if len(x.sorted) > 0 {
		more, err = p.walkSorted(x, s, backward, func(h hit, entry []byte) bool {
			return p.table.tail.get(h.id).present || w.visitUpTo(entry, visit) && visit(h)
		})
	}
	if more && err == nil {
		w.visitUpTo(nil, visit)
	}
	return cmp.Or(err, w.finish())
}

// An entryWalk goes through the entries of a span, in the store and in the tail.
type entryWalk struct {
	probe    *probe
	position int  // of the index
	rest     span // where the tail's next entry is
	backward bool

	inTail   []byte // the tail's next entry, or nil
	iterator *store.Iterator
	valid    bool
	err      error
}

func (w *entryWalk) start() (err error) {
	p, x := w.probe, &w.probe.table.indexes[w.position]
	if w.inTail = p.table.tail.firstEntry(w.position, w.rest, w.backward, nil); !x.mayStore(w.rest) {
		return nil
	}
	p.startKey = x.space.appendStoreKey(p.startKey[:0], w.rest.start)
	p.endKey = x.space.appendStoreKey(p.endKey[:0], w.rest.end)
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

// before reports whether the walk meets entry before limit, or limit is nil.
func (w *entryWalk) before(entry, limit []byte) bool {
	return limit == nil || (bytes.Compare(entry, limit) < 0) != w.backward
}

// visitUpTo visits the entries that come before limit, and reports whether to go on.
func (w *entryWalk) visitUpTo(limit []byte, visit func(hit) bool) bool {
	tail := &w.probe.table.tail
	for w.inTail != nil && w.before(w.inTail, limit) {
		_, id := indexkey.Split(w.inTail)
		if !w.visitStored(w.inTail, visit) || !visit(hit{id: id, row: tail.get(id).row}) {
			return false
		}
		w.inTail = tail.firstEntry(w.position, w.rest, w.backward, w.inTail)
	}
	return w.visitStored(limit, visit)
}

func (w *entryWalk) visitStored(limit []byte, visit func(hit) bool) bool {
	t := w.probe.table
	for ; w.valid; w.advance() {
		entry := w.iterator.Key()[entryPrefixSize:]
		if !w.before(entry, limit) {
			return true
		}
		h, counts, err := w.probe.resolve(&t.indexes[w.position], entry)
		if w.err = err; err != nil || counts && !t.tail.get(h.id).present && !visit(h) {
			return false
		}
	}
	return w.iterator == nil || w.iterator.Error() == nil
}

func (w *entryWalk) advance() {
	if w.backward {
		w.valid = w.iterator.Prev()
	} else {
		w.valid = w.iterator.Next()
	}
}

func (w *entryWalk) finish() error {
	if w.iterator == nil {
		return nil
	}
	return cmp.Or(w.iterator.Finish(), w.err)
}

// resolve returns the stored row of an entry, and whether that row exists, needs an entry and has that key.
func (p *probe) resolve(x *index, entry []byte) (h hit, counts bool, err error) {
	if len(entry) <= indexkey.RowIDSize {
		return h, false, damaged("index %q has a short entry", x.Name)
	}
	key, id := indexkey.Split(entry)
	if h, counts, err = p.findStored(id); !counts || x.isSorted(h.group) {
		return h, false, err
	}
	actual, err := p.keyOf(x, h)
	return h, err == nil && bytes.Equal(actual, key), err
}
