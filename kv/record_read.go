package kv

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A recovery gathers the records of a store into a state.
type recovery struct {
	lastID uint64
	views  []*catalog.View
	tables map[catalog.ID]*tableRecords
	// interrupted lists the table of each intent.
	interrupted []catalog.ID
}

type tableRecords struct {
	def      *catalog.Table
	counters counters
	logStart uint64
	spaces   []*indexSpace
	sketches []sketch.Sketch
	groups   []*group
}

func recoverState(disk *store.Snapshot) (*state, *recovery, error) {
	r := &recovery{tables: make(map[catalog.ID]*tableRecords)}
	if err := disk.Each(makeKey(recordKind), makeKey(recordKind+1), r.read); err != nil {
		return nil, nil, err
	}
	s := new(state)
	var defs []*catalog.Table
	for id, records := range r.tables {
		t, err := records.assemble(disk)
		if err != nil {
			return nil, nil, err
		}
		s.tables.Set(s.edition, id, t)
		defs = append(defs, t.def)
	}
	for _, v := range r.views {
		s.views.Set(s.edition, v.ID, v)
	}
	s.catalog = catalog.New(defs, r.views)
	if len(s.catalog.Tables())+len(s.catalog.Views()) != len(defs)+len(r.views) {
		return nil, nil, damaged("two tables or views have one name")
	}
	return s, r, nil
}

func (r *recovery) read(key, value []byte) error {
	d := &decoder{rest: value}
	part, id := keyNumber(key, 0), catalog.ID(keyNumber(key, 1))
	if len(key) != recordKeySize(part) {
		return damaged("the key of a record is malformed")
	}
	switch part {
	case counterPart:
		r.lastID = d.uint()
		return d.finish("the last ID")
	case intentPart:
		r.interrupted = append(r.interrupted, catalog.ID(d.uint()))
		return d.finish("an intent")
	case viewPart:
		v := parseView(id, value)
		if v == nil {
			return damaged("the record of a view is malformed")
		}
		r.views = append(r.views, v)
		return nil
	case tablePart:
		def := decodeDefinition(id, d)
		if def == nil {
			return damaged("the record of a table is malformed")
		}
		r.tables[id] = &tableRecords{def: def}
		return d.finish("a table")
	}
	t := r.tables[id]
	switch {
	case t == nil:
		return damaged("a record belongs to no table")
	case part == headerPart:
		return t.readHeader(d)
	case part == sketchPart:
		return t.readSketches(value)
	case part == groupPart:
		return t.readGroup(int64(keyNumber(key, 2)), &decoder{rest: bytes.Clone(value)})
	}
	return damaged("a record is of an unknown kind")
}

// decodeDefinition returns nil if the record makes no sense.
func decodeDefinition(id catalog.ID, d *decoder) *catalog.Table {
	def := parseTable(id, d.bytes())
	if def == nil {
		return nil
	}
	layout, backfills := row.NewLayout(def.Types()), row.Row(d.bytes())
	if !layout.Valid(backfills) {
		return nil
	}
	for i := range def.Columns {
		def.Columns[i].Backfill = layout.Value(backfills, i)
	}
	return def
}

func (t *tableRecords) readHeader(d *decoder) error {
	t.counters, t.logStart = counters{nextRowID: d.int(), highWater: d.int()}, d.uint()
	t.spaces = make([]*indexSpace, len(t.def.Indexes))
	for i := range t.spaces {
		t.spaces[i] = &indexSpace{id: d.uint()}
		t.spaces[i].entries.Store(d.int())
	}
	return d.finish("a table's counters")
}

func (t *tableRecords) readSketches(value []byte) error {
	if len(value) > 0 && len(value) != sketch.Size*len(t.def.Columns) {
		return damaged("the statistics of table %q are malformed", t.def.Name)
	}
	for registers := range slices.Chunk(value, sketch.Size) {
		t.sketches = append(t.sketches, sketch.Sketch(registers))
	}
	return nil
}

// readGroup keeps the input of d.
func (t *tableRecords) readGroup(firstID int64, d *decoder) error {
	g := &group{rows: d.count(vexec.MorselRows), firstID: firstID, lastID: d.int()}
	for i := range t.def.Columns {
		g.columns = append(g.columns, decodeChunk(d, t.def.Columns[i].Type, g.rows))
	}
	g.ids = decodeChunk(d, types.BigInt, g.rows)
	if marks := d.bytes(); len(marks) == 8*vector.BitmapWords(g.rows) {
		for word := range slices.Chunk(marks, 8) {
			g.deleted = append(g.deleted, binary.LittleEndian.Uint64(word))
		}
		g.deletedRows = g.deleted.Count(g.rows)
	} else if len(marks) > 0 {
		d.broken = true
	}
	gaps := g.lastID - g.firstID - int64(g.rows-1)
	overlaps := len(t.groups) > 0 && t.groups[len(t.groups)-1].lastID >= firstID
	if g.rows == 0 || firstID < 0 || g.lastID < firstID || gaps < 0 || gaps > 0 && g.ids == nil || overlaps {
		d.broken = true
	}
	t.groups = append(t.groups, g)
	return d.finish("a row group")
}

func decodeChunk(d *decoder, typ types.Type, rows int) *storedChunk {
	id := d.uint()
	if id == 0 {
		return nil
	}
	rises := d.count(risesFlag) == risesFlag
	c := &storedChunk{id: id, typ: typ, rises: rises, size: d.size(), decodedBytes: d.size(), summaryBytes: d.bytes()}
	var err error
	if c.summary, err = chunk.OpenSummary(typ, c.summaryBytes); err != nil || c.summary.Rows() != rows ||
		rises && typ.Physical() != types.PhysicalInt64 {
		d.broken = true
	}
	return c
}

// assemble makes the table, and replays its log.
func (t *tableRecords) assemble(disk *store.Snapshot) (*table, error) {
	if t.spaces == nil {
		return nil, damaged("table %q has lost its counters", t.def.Name)
	}
	assembled := newTable(newBody(t.def, t.groups, t.spaces, t.sketches))
	assembled.counters, assembled.log = t.counters, tailLog{start: t.logStart, end: t.logStart}
	id := uint64(t.def.ID)
	err := disk.Each(makeKey(logKind, id, t.logStart), makeKey(logKind, id, math.MaxUint64), assembled.replay)
	if err != nil {
		return nil, err
	}
	if last, _ := assembled.tail.rows.Last(); assembled.nextRowID > indexkey.MaxRowID ||
		assembled.nextRowID <= assembled.lastID || assembled.tail.len() > 0 && assembled.nextRowID <= last {
		return nil, damaged("table %q has a row ID that it has not given out", t.def.Name)
	}
	assembled.rows = assembled.storedRows + int64(assembled.tail.live)
	for id := range assembled.tail.rows.All {
		if id <= assembled.lastID {
			assembled.rows--
		}
	}
	return assembled, nil
}

func (t *table) replay(key, value []byte) error {
	if keyNumber(key, 1) != t.log.end {
		return damaged("table %q has lost some of its changes", t.def.Name)
	}
	t.log.end++
	d := &decoder{rest: value}
	t.nextRowID, t.highWater = max(t.nextRowID, d.int()), max(t.highWater, d.int())
	for len(d.rest) > 0 {
		id, present := d.marked()
		v := version{row: row.Row(d.bytes()), present: present}
		if v != t.versionOf(int64(id), v.row) && v != (version{}) || v.row != tombstone && !t.layout.Valid(v.row) {
			return damaged("table %q has a malformed row", t.def.Name)
		}
		t.set(int64(id), v)
		t.log.entries++
		t.log.bytes += len(v.row)
	}
	return d.finish("a change")
}
