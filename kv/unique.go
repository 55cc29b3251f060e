package kv

import (
	"bytes"
	"slices"
	"strings"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/vexec/fault"
)

// A suspect is a unique key that two rows have shared during a statement. That is
// no fault unless they still do at its end, so that "SET id = id + 1" works.
type suspect struct {
	table, index catalog.ID
	key          []byte
}

// watchKeys notes each unique key of r, which is about to be written, that another row has.
// If r replaces a row, old is that row.
func (tx *Tx) watchKeys(t *table, r row.Row, old *hit) error {
	if len(t.indexes) == 0 {
		return nil
	}
	p := tx.newProbe(t)
	defer p.close()
	for i := range t.indexes {
		x := &t.indexes[i]
		if !x.Unique() {
			continue
		}
		p.soughtKey = slices.Grow(x.appendRowKey(p.soughtKey[:0], t.layout, r), 1)
		if indexkey.HasNull(p.soughtKey) {
			continue
		}
		if old != nil {
			oldKey, err := p.keyOf(x, *old)
			if err != nil {
				return err
			}
			if bytes.Equal(oldKey, p.soughtKey) {
				continue
			}
		}
		if taken, err := p.hasRowIn(i, prefixSpan(p.soughtKey)); err != nil {
			return err
		} else if taken {
			tx.suspect(t.def, x.Index, p.soughtKey)
		}
	}
	return nil
}

// hasRowIn reports whether a row has an entry in s of index i.
func (p *probe) hasRowIn(i int, s span) (found bool, err error) {
	err = p.walk(i, s, false, func(hit) bool { found = true; return false })
	return found, err
}

func (tx *Tx) suspect(def *catalog.Table, x *catalog.Index, key []byte) {
	tx.suspects = append(tx.suspects, suspect{table: def.ID, index: x.ID, key: bytes.Clone(key)})
	tx.unsettled = true
}

func (tx *Tx) checkSuspects() error {
	for _, s := range tx.suspects {
		if err := tx.canceled(); err != nil {
			return err
		}
		if t := tx.state.table(s.table); t != nil && t.indexOf(s.index) >= 0 {
			if err := tx.checkUnique(t, t.indexOf(s.index), s.key); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnique returns a fault.Unique error if two rows have key in index i.
func (r *reader) checkUnique(t *table, i int, key []byte) error {
	p := r.newProbe(t)
	defer p.close()
	hits, err := p.collect(nil, i, prefixSpan(key), 2)
	if err != nil || len(hits) < 2 {
		return err
	}
	return p.duplicateError(t.def.Indexes[i], hits[1])
}

func (p *probe) duplicateError(x *catalog.Index, h hit) error {
	const longest = 80
	var names, values []string
	for _, col := range x.Columns {
		value, err := p.value(h, col)
		if err != nil {
			return err
		}
		text := strings.Clone(value.SQL())
		if len(text) > longest {
			text = strings.ToValidUTF8(text[:longest], "") + "…"
		}
		names, values = append(names, p.table.def.Columns[col].Name), append(values, text)
	}
	kind := "UNIQUE"
	if x.Kind == catalog.PrimaryKey {
		kind = "PRIMARY KEY"
	}
	err := fault.New(fault.Unique, "duplicate key (%s) = (%s) violates %s constraint %q of table %q",
		strings.Join(names, ", "), strings.Join(values, ", "), kind, x.Name, p.table.def.Name)
	err.Constraint = x.Name
	return err
}
