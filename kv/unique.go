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
	for i := range t.indexes {
		x := &t.indexes[i]
		if !x.Unique() {
			continue
		}
		tx.key = slices.Grow(x.appendRowKey(tx.key[:0], t.layout, r), 1)
		if t.isPastAll(i, tx.key) || indexkey.HasNull(tx.key) {
			continue
		}
		if err := tx.watchKey(t, i, tx.key, old); err != nil {
			return err
		}
	}
	return nil
}

// isPastAll reports, without a search, that no row has key or a greater one in index i.
func (t *table) isPastAll(i int, key []byte) bool {
	last, _ := t.tail.entries[i].Last()
	return string(key) > last && bytes.Compare(key, t.indexes[i].ceiling) >= 0
}

func (tx *Tx) watchKey(t *table, i int, key []byte, old *hit) error {
	p := tx.newProbe(t)
	defer p.close()
	if old != nil {
		if oldKey, err := p.keyOf(&t.indexes[i], *old); err != nil || bytes.Equal(oldKey, key) {
			return err
		}
	}
	taken, err := p.hasRowIn(i, prefixSpan(key))
	if taken {
		tx.suspect(t.def, t.def.Indexes[i], key)
	}
	return err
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
