package kv

import (
	"sync"

	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A hit is a row that has been found: in a group, or if that is nil in the tail.
type hit struct {
	id       int64
	group    *group
	position uint16
	row      row.Row
}

// A probe reads single rows of a table for one goroutine. It holds the scratch
// memory for that, and is pooled so that a read by key allocates nothing.
type probe struct {
	reader *reader
	table  *table

	pinned *storedChunk // the last chunk read, which the next read probably wants too
	chunk  *chunk.Chunk

	vector    vector.Vector
	positions [1]uint16
	hits      []hit
	// Each buffer serves one step, since the steps nest.
	soughtKey, storedKey, sortedEntry, startKey, endKey []byte
}

// maxKeptHits bounds what a pooled probe holds on to.
const maxKeptHits = 256

var probes = sync.Pool{New: func() any { return new(probe) }}

func (r *reader) newProbe(t *table) *probe {
	p := probes.Get().(*probe)
	p.reader, p.table = r, t
	return p
}

func (p *probe) close() {
	p.unpin()
	p.reader, p.table = nil, nil
	probes.Put(p)
}

func (p *probe) unpin() {
	if p.pinned != nil {
		p.pinned.slot.Unpin()
		p.pinned, p.chunk = nil, nil
	}
}

// find returns the row with the given ID, if the table has it.
func (p *probe) find(id int64) (h hit, found bool, err error) {
	if v := p.table.tail.get(id); v.present {
		return hit{id: id, row: v.row}, v.row != tombstone, nil
	}
	return p.findStored(id)
}

// findStored is like find, but ignores the tail.
func (p *probe) findStored(id int64) (h hit, found bool, err error) {
	i := p.table.groupOf(id)
	if i < 0 {
		return h, false, nil
	}
	g := p.table.groups[i]
	position, err := p.search(g, RowIDField, g.firstID, g.lastID, id)
	if err != nil || position >= g.rows {
		return h, false, err
	}
	there, err := p.risingValue(g, RowIDField, g.firstID, g.lastID, uint16(position))
	return hit{id: id, group: g, position: uint16(position)}, err == nil && there == id && !g.isDeleted(position), err
}

// value returns a field of a row. A string of a stored row is valid until the probe's next read.
func (p *probe) value(h hit, field int) (types.Value, error) {
	switch {
	case field == RowIDField:
		return rowID(h.id), nil
	case h.group == nil:
		return p.table.layout.Value(h.row, field), nil
	}
	return p.storedValue(h.group, h.position, field)
}

func (p *probe) storedValue(g *group, position uint16, field int) (types.Value, error) {
	c := g.chunkOf(field)
	if c == nil && field == RowIDField {
		return rowID(g.firstID + int64(position)), nil
	}
	if c == nil {
		return p.table.def.Columns[field].Backfill, nil
	}
	p.positions[0] = position
	if err := p.readRows(c, p.positions[:]); err != nil {
		return types.Value{}, err
	}
	return p.vector.Value(0), nil
}

// readRows fills the probe's vector with rows of c.
func (p *probe) readRows(c *storedChunk, positions []uint16) error {
	if p.pinned != c {
		p.unpin()
		opened, err := p.reader.pin(p.table.body, c)
		if err != nil {
			return err
		}
		p.pinned, p.chunk = c, opened
	}
	return p.chunk.ReadRows(positions, &p.vector)
}

// keyOf returns the key of a row in an index. It is valid until the next call.
func (p *probe) keyOf(x *index, h hit) ([]byte, error) {
	p.storedKey = p.storedKey[:0]
	for i, col := range x.Columns {
		value, err := p.value(h, col)
		if err != nil {
			return nil, err
		}
		p.storedKey = x.appendValue(p.storedKey, i, value)
	}
	return p.storedKey, nil
}
