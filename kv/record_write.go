package kv

import (
	"encoding/binary"
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A recorder writes the records that record_read.go makes a state of. TEMP objects have none.
type recorder struct {
	batch store.Batch
	// headers asks for the header of a table even if only its log has changed.
	headers bool
}

func (r recorder) lastID(id uint64) {
	r.batch.Set(makeKey(recordKind, counterPart), binary.AppendUvarint(nil, id))
}

// view records a change from old to v, either of which may be nil.
func (r recorder) view(id catalog.ID, old, v *catalog.View) {
	key := makeKey(recordKind, viewPart, uint64(id))
	switch {
	case v != nil && v != old && !v.Temp():
		r.batch.Set(key, describeView(v))
	case v == nil && old != nil && !old.Temp():
		r.batch.Delete(key)
	}
}

// table records a change from old to t, one of which may be nil, and moves the log of t on.
func (r recorder) table(old, t *table) {
	if t == nil {
		r.drop(old)
		return
	}
	if t.def.Temp() {
		return
	}
	if old == nil {
		old = &table{body: new(body)}
	}
	if old.def != t.def {
		r.definition(t.def)
	}
	if old.body != t.body {
		r.body(old.body, t.body)
	}
	logged := r.log(t)
	if r.headers || old.body != t.body || t.log.overgrown || !logged && old.counters != t.counters {
		r.header(t)
	}
}

func (r recorder) drop(t *table) {
	if t.def.Temp() {
		return
	}
	id := uint64(t.def.ID)
	for _, part := range []uint64{tablePart, headerPart, sketchPart} {
		r.batch.Delete(makeKey(recordKind, part, id))
	}
	for _, g := range t.groups {
		r.batch.Delete(groupKey(t.def, g))
	}
	r.clearLog(t)
}

func (r recorder) definition(def *catalog.Table) {
	backfills := make([]types.Value, len(def.Columns))
	for i := range def.Columns {
		backfills[i] = def.Columns[i].Backfill
	}
	var e encoder
	e.bytes(describeTable(def))
	e.bytes([]byte(row.NewLayout(def.Types()).Pack(backfills)))
	r.batch.Set(makeKey(recordKind, tablePart, uint64(def.ID)), e)
}

func (r recorder) header(t *table) {
	var e encoder
	e.int(t.nextRowID)
	e.int(t.highWater)
	e.uint(t.log.start)
	for _, space := range t.spaces() {
		e.uint(space.id)
		e.int(space.entries.Load())
	}
	r.batch.Set(makeKey(recordKind, headerPart, uint64(t.def.ID)), e)
}

func (r recorder) body(old, b *body) {
	gone := make(map[int64]*group, len(old.groups))
	for _, g := range old.groups {
		gone[g.firstID] = g
	}
	for _, g := range b.groups {
		if gone[g.firstID] != g {
			r.batch.Set(groupKey(b.def, g), encodeGroup(g))
		}
		delete(gone, g.firstID)
	}
	for _, g := range gone {
		r.batch.Delete(groupKey(b.def, g))
	}
	if !slices.Equal(old.sketches, b.sketches) {
		var e encoder
		for i := range b.sketches {
			e = append(e, b.sketches[i][:]...)
		}
		r.batch.Set(makeKey(recordKind, sketchPart, uint64(b.def.ID)), e)
	}
}

func groupKey(def *catalog.Table, g *group) []byte {
	return makeKey(recordKind, groupPart, uint64(def.ID), uint64(g.firstID))
}

// risesFlag is the only flag that the record of a chunk has in this format.
const risesFlag = 1

func (c *storedChunk) flags() uint64 {
	if c.rises {
		return risesFlag
	}
	return 0
}

func encodeGroup(g *group) (e encoder) {
	e.count(g.rows)
	e.int(g.lastID)
	for _, c := range append(slices.Clip(g.columns), g.ids) {
		if c == nil {
			e.uint(0)
			continue
		}
		e.uint(c.id)
		e.uint(c.flags())
		e.count(c.size)
		e.count(c.decodedBytes)
		e.bytes(c.summaryBytes)
	}
	var marks []byte
	for _, word := range g.deleted {
		marks = binary.LittleEndian.AppendUint64(marks, word)
	}
	e.bytes(marks)
	return e
}

// log records the changes to the tail of t, and reports whether that took a record.
func (r recorder) log(t *table) bool {
	const usualSize = 128
	e := make(encoder, 0, usualSize)
	e.int(t.nextRowID)
	e.int(t.highWater)
	empty := len(e)
	add := func(id int64, present bool, version row.Row) {
		e.marked(uint64(id), present)
		e.bytes(vector.AsBytes(string(version)))
	}
	if t.log.overgrown {
		r.clearLog(t)
		t.log.start = t.log.end
		for id, version := range t.tail.rows.All {
			add(id, true, version)
		}
	}
	// Sorting in place is safe: the savepoints that share the list have ended.
	slices.Sort(t.log.unlogged)
	for _, id := range slices.Compact(t.log.unlogged) {
		v := t.tail.get(id)
		add(id, v.present, v.row)
	}
	if len(e) == empty {
		return false
	}
	r.batch.Set(makeKey(logKind, uint64(t.def.ID), t.log.end), e)
	t.log.end++
	return true
}

func (r recorder) clearLog(t *table) {
	const fewRecords = 8 // deleting these one by one spares later reads a range
	id := uint64(t.def.ID)
	if t.log.end-t.log.start > fewRecords {
		r.batch.DeleteRange(makeKey(logKind, id, t.log.start), makeKey(logKind, id, t.log.end))
		return
	}
	for position := t.log.start; position < t.log.end; position++ {
		r.batch.Delete(makeKey(logKind, id, position))
	}
}
