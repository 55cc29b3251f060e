package kv

import (
	"slices"
	"sync"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/vector"
)

// Scan returns the rows of t: those of its row groups, then those of its tail.
// Fields are column positions, or RowIDField.
func (s *Snapshot) Scan(t *catalog.Table) vexec.Source { return &tableSource{&s.reader, t} }

type tableSource struct {
	reader *reader
	def    *catalog.Table
}

func (s *tableSource) Open(request vexec.Request) (vexec.Cursor, error) {
	t, err := s.reader.state.find(s.def)
	if err != nil {
		return nil, err
	}
	return s.reader.openScan(t, request)
}

func (r *reader) openScan(t *table, request vexec.Request) (vexec.Cursor, error) {
	if cursor, err := r.seekHintedKeys(t, request); cursor != nil || err != nil {
		return cursor, err
	}
	plan, err := r.planScan(t)
	if err != nil {
		return nil, err
	}
	return &scanCursor{reader: r, body: t.body, plan: plan, fields: request.Fields}, nil
}

// A scanPlan is a tail, laid out for scanning. All scans of a version share it.
type scanPlan struct {
	mu    sync.Mutex
	ready bool
	// hidden follows the groups, and marks their deleted and their masked rows.
	hidden []vector.Bitmap
	tail   tailRows
}

func (r *reader) planScan(t *table) (*scanPlan, error) {
	plan := t.scan
	plan.mu.Lock()
	defer plan.mu.Unlock()
	if plan.ready {
		return plan, nil
	}
	edits, added, err := r.splitTail(t)
	if err != nil {
		return nil, err
	}
	plan.hidden = make([]vector.Bitmap, len(t.groups))
	for i := range edits {
		e := &edits[i]
		plan.hidden[i] = marked(t.groups[i], e.deleted, e.updated)
		plan.tail.addAll(e.versions)
	}
	plan.tail.addAll(added)
	plan.ready = true
	return plan, nil
}

// groupEdits are the changes that a tail makes to one group, by position.
type groupEdits struct {
	deleted, updated []uint16
	versions         tailRows // follows updated
}

// splitTail sorts the tail into edits of each group, and rows that are new.
func (r *reader) splitTail(t *table) (edits []groupEdits, added tailRows, err error) {
	edits = make([]groupEdits, len(t.groups))
	p := r.newProbe(t)
	defer p.close()
	added = tailRows{ids: make([]int64, 0, t.tail.live), rows: make([]row.Row, 0, t.tail.live)}
	next := 0
	for id, version := range t.tail.rows.All {
		if id > t.lastID {
			added.add(id, version)
			continue
		}
		h, found, err := p.findStored(id)
		if err != nil {
			return nil, added, err
		}
		if !found {
			return nil, added, damaged("table %q has a change to a row that it lacks", t.def.Name)
		}
		for t.groups[next] != h.group {
			next++
		}
		if e := &edits[next]; version == tombstone {
			e.deleted = append(e.deleted, h.position)
		} else {
			e.updated = append(e.updated, h.position)
			e.versions.add(id, version)
		}
	}
	return edits, added, nil
}

// marked returns the deleted rows of g with more added, or nil if that makes none.
func marked(g *group, more ...[]uint16) vector.Bitmap {
	positions := slices.Concat(more...)
	if len(positions) == 0 {
		return g.deleted
	}
	marks := make(vector.Bitmap, vector.BitmapWords(g.rows))
	copy(marks, g.deleted)
	for _, position := range positions {
		marks.Set(int(position))
	}
	return marks
}

// A scanCursor has a unit for each group, and then for each morsel of the tail.
type scanCursor struct {
	reader *reader
	body   *body
	plan   *scanPlan
	fields []int
}

func (c *scanCursor) Units() int {
	return len(c.body.groups) + (len(c.plan.tail.ids)+vexec.MorselRows-1)/vexec.MorselRows
}

// UnitRows implements vexec.DivisibleCursor.
func (c *scanCursor) UnitRows(unit int) int {
	if unit < len(c.body.groups) {
		return c.body.groups[unit].rows
	}
	return min(vexec.MorselRows, len(c.plan.tail.ids)-(unit-len(c.body.groups))*vexec.MorselRows)
}

func (c *scanCursor) Close() error { return nil }

func (c *scanCursor) NewReader() vexec.Reader {
	return &scanReader{
		cursor: c,
		group:  c.reader.newGroupMorsel(c.body, c.fields),
		tail:   tailMorsel{body: c.body, fields: c.fields},
	}
}

type scanReader struct {
	cursor *scanCursor
	group  *groupMorsel
	tail   tailMorsel
}

func (r *scanReader) Read(unit int, visit func(vexec.Morsel) error) error {
	groups, plan := r.cursor.body.groups, r.cursor.plan
	if unit < len(groups) {
		r.group.show(groups[unit], plan.hidden[unit])
		defer r.group.close()
		return visit(r.group)
	}
	start := (unit - len(groups)) * vexec.MorselRows
	if start >= len(plan.tail.ids) {
		return vexec.ErrEnd
	}
	r.tail.rows = plan.tail.slice(start, min(start+vexec.MorselRows, len(plan.tail.ids)))
	return visit(&r.tail)
}

func (r *scanReader) Close() {}
