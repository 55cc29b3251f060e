package kv

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/row"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
)

// A suspect is a range of unique keys, usually of one, in which two rows have shared a key during a
// statement. That is no fault unless two still do at its end, so that "SET id = id + 1" works.
type suspect struct {
	table, index catalog.ID
	first, last  []byte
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
	if len(tx.suspects) >= tx.db.limits.maxNotes {
		tx.suspects = joinSuspects(tx.suspects)
	}
	key = bytes.Clone(key)
	tx.suspects = append(tx.suspects, suspect{table: def.ID, index: x.ID, first: key, last: key})
	tx.unsettled = true
}

// joinSuspects returns one suspect for each index, which covers all of its keys.
func joinSuspects(suspects []suspect) (joined []suspect) {
	for _, s := range suspects {
		i := slices.IndexFunc(joined, func(j suspect) bool { return j.index == s.index })
		if i < 0 {
			i, joined = len(joined), append(joined, s)
		}
		if bytes.Compare(s.first, joined[i].first) < 0 {
			joined[i].first = s.first
		}
		if bytes.Compare(s.last, joined[i].last) > 0 {
			joined[i].last = s.last
		}
	}
	return joined
}

func (tx *Tx) checkSuspects() error {
	for _, s := range tx.suspects {
		if t := tx.state.table(s.table); t != nil && t.indexOf(s.index) >= 0 {
			if err := tx.checkUnique(tx.ctx, t, t.indexOf(s.index), s.first, s.last); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkUnique returns a fault.Unique error if two rows share a key of index i, from first to last.
func (r *reader) checkUnique(ctx context.Context, t *table, i int, first, last []byte) (err error) {
	p, x := r.newProbe(t), &t.indexes[i]
	defer p.close()
	var previous []byte
	keys := span{start: first, end: append(slices.Clip(last), indexkey.End)}
	walkErr := p.walk(i, keys, false, func(h hit) bool {
		var key []byte
		if key, err = p.keyOf(x, h); err != nil {
			return false
		}
		if bytes.Equal(key, previous) && !indexkey.HasNull(key) {
			err = p.duplicateError(x.Index, h)
			return false
		}
		previous, err = append(previous[:0], key...), store.Failure(ctx.Err())
		return err == nil
	})
	return cmp.Or(walkErr, err)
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
