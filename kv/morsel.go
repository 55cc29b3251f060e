package kv

import (
	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A groupMorsel is a row group as a morsel. It pins a chunk when it is first read.
type groupMorsel struct {
	reader *reader
	body   *body
	fields []int
	group  *group
	hidden vector.Bitmap
	pinned []*chunk.Chunk // follows fields
}

func (r *reader) newGroupMorsel(b *body, fields []int) *groupMorsel {
	return &groupMorsel{reader: r, body: b, fields: fields, pinned: make([]*chunk.Chunk, len(fields))}
}

// show moves m to g, which may be nil, and unpins the chunks of the group before.
func (m *groupMorsel) show(g *group, hidden vector.Bitmap) {
	for col, opened := range m.pinned {
		if opened != nil {
			m.group.chunkOf(m.fields[col]).slot.Unpin()
			m.pinned[col] = nil
		}
	}
	m.group, m.hidden = g, hidden
}

func (m *groupMorsel) close() { m.show(nil, nil) }

func (m *groupMorsel) Rows() int             { return m.group.rows }
func (m *groupMorsel) Hidden() vector.Bitmap { return m.hidden }

func (m *groupMorsel) Bounds(col, block int) vexec.Bounds {
	return m.body.bounds(m.group, m.fields[col], block)
}

func (m *groupMorsel) ReadBlock(col, block int, out *vector.Vector) error {
	opened, err := m.open(col)
	if err != nil {
		return err
	}
	if opened != nil {
		return opened.ReadBlock(block, out)
	}
	start, n := blockSpan(m.group.rows, block)
	m.readUnstored(col, start, vector.AllRows(n), out)
	return nil
}

func (m *groupMorsel) ReadRows(col int, rows []uint16, out *vector.Vector) error {
	opened, err := m.open(col)
	if err != nil {
		return err
	}
	if opened != nil {
		return opened.ReadRows(rows, out)
	}
	m.readUnstored(col, 0, rows, out)
	return nil
}

// readBatch fills b, which has a vector for each field, with a block.
func (m *groupMorsel) readBatch(block int, b *vector.Batch) error {
	_, b.N = blockSpan(m.group.rows, block)
	for col, out := range b.Cols {
		if err := m.ReadBlock(col, block, out); err != nil {
			return err
		}
	}
	return nil
}

// open returns the chunk of a column, or nil if it has none.
func (m *groupMorsel) open(col int) (*chunk.Chunk, error) {
	if c := m.group.chunkOf(m.fields[col]); m.pinned[col] == nil && c != nil {
		opened, err := m.reader.pin(m.body, c)
		if err != nil {
			return nil, err
		}
		m.pinned[col] = opened
	}
	return m.pinned[col], nil
}

func (m *groupMorsel) readUnstored(col, start int, rows []uint16, out *vector.Vector) {
	if field := m.fields[col]; field != RowIDField {
		out.SetConstant(m.body.def.Columns[field].Backfill, len(rows))
		return
	}
	ids := vector.Reset[int64](out, types.BigInt, len(rows))
	for i, position := range rows {
		ids[i] = m.group.firstID + int64(start) + int64(position)
	}
}

// tailRows are rows of a tail, in the order of their IDs.
type tailRows struct {
	ids  []int64
	rows []row.Row
}

func (t *tailRows) add(id int64, r row.Row) { t.ids, t.rows = append(t.ids, id), append(t.rows, r) }

func (t *tailRows) addAll(more tailRows) {
	t.ids, t.rows = append(t.ids, more.ids...), append(t.rows, more.rows...)
}

func (t tailRows) slice(start, end int) tailRows {
	return tailRows{ids: t.ids[start:end], rows: t.rows[start:end]}
}

func (t tailRows) read(b *body, field int, out *vector.Vector) {
	if field == RowIDField {
		copy(vector.Reset[int64](out, types.BigInt, len(t.ids)), t.ids)
	} else {
		b.layout.Read(out, t.rows, field)
	}
}

// A tailMorsel is rows of a tail as a morsel.
type tailMorsel struct {
	body   *body
	fields []int
	rows   tailRows
	picked tailRows
}

func (m *tailMorsel) Rows() int                    { return len(m.rows.ids) }
func (m *tailMorsel) Hidden() vector.Bitmap        { return nil }
func (m *tailMorsel) Bounds(_, _ int) vexec.Bounds { return vexec.Bounds{} }

func (m *tailMorsel) ReadBlock(col, block int, out *vector.Vector) error {
	start, n := blockSpan(m.Rows(), block)
	m.rows.slice(start, start+n).read(m.body, m.fields[col], out)
	return nil
}

func (m *tailMorsel) ReadRows(col int, rows []uint16, out *vector.Vector) error {
	m.picked = m.picked.slice(0, 0)
	for _, i := range rows {
		m.picked.add(m.rows.ids[i], m.rows.rows[i])
	}
	m.picked.read(m.body, m.fields[col], out)
	return nil
}

// A hitMorsel is up to a block of rows that an index has found, in any order, as a morsel.
type hitMorsel struct {
	probe     *probe
	fields    []int
	hits      []hit
	positions []uint16
}

func (m *hitMorsel) Rows() int                    { return len(m.hits) }
func (m *hitMorsel) Hidden() vector.Bitmap        { return nil }
func (m *hitMorsel) Bounds(_, _ int) vexec.Bounds { return vexec.Bounds{} }

func (m *hitMorsel) ReadBlock(col, _ int, out *vector.Vector) error {
	return m.ReadRows(col, vector.AllRows(len(m.hits)), out)
}

func (m *hitMorsel) ReadRows(col int, rows []uint16, out *vector.Vector) error {
	field := m.fields[col]
	out.Reset(m.probe.table.fieldType(field), len(rows))
	for done := 0; done < len(rows); {
		n, err := m.readRun(field, rows[done:], out, done)
		if err != nil {
			return err
		}
		done += n
	}
	return nil
}

// readRun reads into out, from row at on, as many of rows as one read of a chunk gives.
func (m *hitMorsel) readRun(field int, rows []uint16, out *vector.Vector, at int) (n int, err error) {
	first := m.hits[rows[0]]
	if first.group == nil || field == RowIDField || first.group.columns[field] == nil {
		value, err := m.probe.value(first, field)
		out.Set(at, value)
		return 1, err
	}
	m.positions = append(m.positions[:0], first.position)
	for _, i := range rows[1:] {
		h := &m.hits[i]
		if h.group != first.group || h.position <= m.positions[len(m.positions)-1] {
			break
		}
		m.positions = append(m.positions, h.position)
	}
	if err := m.probe.readRows(first.group.columns[field], m.positions); err != nil {
		return 0, err
	}
	for i := range m.positions {
		value := m.probe.vector.Value(i)
		if value.Text() != "" {
			value = types.NewString(value.Type, out.KeepString(value.Text()))
		}
		out.Set(at+i, value)
	}
	return len(m.positions), nil
}
