package write

import (
	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/direct"
	"github.com/riffledb/riffle/vexec/types"
)

// A conflict says what becomes of a row whose key is taken.
type conflict struct {
	keys     []*catalog.Index
	assigned []int // empty to skip the row
	values   []direct.Formula
	where    *direct.Formula
	// evicts is set for OR REPLACE, which deletes the rows that hold the other keys.
	evicts bool
}

func (w *Writer) insert(p *Plan, row []types.Value) error {
	r := p.rules
	if r.numbered >= 0 && row[r.numbered].IsNull() {
		number, err := w.tx.NextNumber(r.table)
		if err != nil {
			return err
		}
		row[r.numbered] = types.NewInt64(r.table.Columns[r.numbered].Type, number)
	}
	if p.conflict != nil {
		if resolved, err := w.resolveConflict(p, row); resolved || err != nil {
			return err
		}
	}
	if err := r.check(row); err != nil {
		return err
	}
	id, err := w.tx.Insert(r.table, row)
	if err != nil {
		return err
	}
	for _, l := range r.parents {
		if err := w.requireParent(l, row); err != nil {
			return err
		}
	}
	if r.keyed >= 0 {
		id = row[r.keyed].Int64()
	}
	w.outcome.LastKey, w.outcome.Inserted = id, true
	return w.count(p, row)
}

// resolveConflict reports whether a stored row has one of the offered row's keys,
// and if so does what the statement says.
func (w *Writer) resolveConflict(p *Plan, offered []types.Value) (resolved bool, err error) {
	for _, key := range p.conflict.keys {
		id, found, err := w.findKey(p.rules.table, key, offered)
		if err != nil {
			return false, err
		}
		if found {
			return true, w.upsert(p, id, offered)
		}
	}
	return false, nil
}

func (w *Writer) findKey(t *catalog.Table, x *catalog.Index, row []types.Value) (id int64, found bool, err error) {
	if w.key, found = pick(w.key[:0], x.Columns, row); !found {
		return 0, false, nil
	}
	return w.find(t, x, w.key)
}

func (w *Writer) upsert(p *Plan, id int64, offered []types.Value) (err error) {
	c := p.conflict
	if len(c.assigned) == 0 {
		return nil
	}
	w.pair = append(append(w.pair[:0], offered...), offered...)
	stored := w.pair[:len(offered)]
	if _, err := w.tx.Fetch(stored, p.rules.table, id, nil); err != nil {
		return err
	}
	if c.where != nil {
		if wanted, err := c.where.Holds(w.pair); !wanted || err != nil {
			return err
		}
	}
	w.row = append(w.row[:0], stored...)
	for i, position := range c.assigned {
		if w.row[position], err = c.values[i].Eval(w.pair); err != nil {
			return err
		}
	}
	if c.evicts {
		if err := w.evict(p, id, w.row); err != nil {
			return err
		}
	}
	if err := w.update(p.rules, id, stored, w.row); err != nil {
		return err
	}
	return w.count(p, w.row)
}

// evict deletes every row but spared that shares a key with row.
func (w *Writer) evict(p *Plan, spared int64, row []types.Value) error {
	for _, key := range p.conflict.keys[1:] {
		id, found, err := w.findKey(p.rules.table, key, row)
		if err == nil && found && id != spared {
			err = w.deleteByID(p.rules, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) deleteByID(r *rules, id int64) error {
	var old []types.Value
	if len(r.children) > 0 {
		old = make([]types.Value, len(r.table.Columns))
		if found, err := w.tx.Fetch(old, r.table, id, nil); !found || err != nil {
			return err
		}
	}
	return w.delete(r, id, old)
}
