package kv

import (
	"bytes"
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/keysort"
	"github.com/riffledb/riffle/kv/internal/sketch"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Loader appends any number of rows to a table, in bounded memory. A few rows
// go to the tail; more become row groups, which other goroutines encode and write.
// Until it finishes its rows are not visible, and the table takes no other write.
type Loader struct {
	tx      *Tx
	body    *body
	job     *job // nil once closed
	writer  *groupWriter
	sorters []*keysort.Sorter // follows the indexes

	firstID, nextID int64
	ids             vector.Vector
	numbered        vector.Batch // the caller's vectors, and ids
}

var errLoadEnded = fault.New(fault.Transaction, "the load has ended")

// Load starts a load that uses up to threads goroutines. Undoing the statement, or ending tx, abandons it.
func (tx *Tx) Load(def *catalog.Table, threads int) (*Loader, error) {
	t, err := tx.writable(def)
	if err != nil {
		return nil, err
	}
	l := &Loader{tx: tx, body: t.body, job: tx.db.newJob(tx.ctx, def), firstID: t.nextRowID, nextID: t.nextRowID}
	l.writer = l.job.newGroupWriter(t.body, threads)
	l.writer.beforeCut = l.addEntries
	for range t.indexes {
		l.sorters = append(l.sorters, tx.db.newSorter(l.job.account, len(t.indexes)))
	}
	tx.loaders = append(tx.loaders, l)
	return l, nil
}

// Append copies b, which has a vector for each column. Calls must not overlap.
func (l *Loader) Append(b *vector.Batch) error {
	if l.job == nil {
		return errLoadEnded
	}
	for i := range vector.Reset[int64](&l.ids, types.BigInt, b.N) {
		vector.Values[int64](&l.ids)[i] = l.nextID + int64(i)
	}
	l.nextID += int64(b.N)
	l.numbered = vector.Batch{Cols: append(append(l.numbered.Cols[:0], b.Cols...), &l.ids), N: b.N}
	return l.writer.append(&l.numbered)
}

func (l *Loader) addEntries(rows *vector.Table) error {
	ids := vector.Values[int64](rows.Column(rows.Width() - 1))
	var entry []byte
	for i, sorter := range l.sorters {
		x := &l.body.indexes[i]
		var keys []*vector.Vector
		for _, col := range x.Columns {
			keys = append(keys, rows.Column(col))
		}
		for position, id := range ids {
			entry = indexkey.AppendRowID(x.appendVectorKey(entry[:0], keys, position), id)
			if err := sorter.Add(entry); err != nil {
				return store.Failure(err)
			}
		}
	}
	return nil
}

// Finish makes the rows part of the table. Call it before EndStatement.
func (l *Loader) Finish() error {
	if l.job == nil {
		return errLoadEnded
	}
	defer l.close()
	if len(l.writer.groups) == 0 && l.nextID-l.firstID < int64(l.tx.db.limits.minLoadRows) {
		return l.insertHeldRows()
	}
	groups, sketches, err := l.writer.finish()
	if err != nil {
		return err
	}
	l.writer.close()
	t, err := l.makeRoom()
	if err != nil {
		return err
	}
	for i, sorter := range l.sorters {
		if err := l.tx.writeIndex(l.job, t, &t.indexes[i], sorter); err != nil {
			return err
		}
	}
	l.tx.prepareReshape()
	l.tx.edit(t).appendGroups(groups, sketches)
	return nil
}

func (l *Loader) insertHeldRows() error {
	values := make([]types.Value, len(l.body.def.Columns))
	for i := range int(l.nextID - l.firstID) {
		for col := range values {
			values[col] = l.writer.filling.rows.Column(col).Value(i)
		}
		if _, err := l.tx.Insert(l.body.def, values); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom returns the table, with no new row left in its tail, since groups must follow in the order of their IDs.
func (l *Loader) makeRoom() (*table, error) {
	t, err := l.tx.writable(l.body.def)
	if err != nil {
		return nil, err
	}
	if t.nextRowID != l.firstID || !slices.Equal(t.spaces(), l.body.spaces()) {
		return nil, fault.New(fault.Transaction, "table %q was changed while rows were loaded into it", t.def.Name)
	}
	if last, _, ok := t.tail.rows.Max(); ok && last > t.lastID {
		return l.tx.fold(t, false)
	}
	return t, nil
}

// appendGroups adds new rows to the body. The tail stays as it is.
func (t *table) appendGroups(groups []*group, sketches []sketch.Sketch) {
	t.body = t.withGroups(slices.Concat(t.groups, groups), sketches)
	t.nextRowID = t.lastID + 1
	for _, g := range groups {
		t.rows += int64(g.rows)
		if t.numbered < 0 {
			continue
		}
		if greatest := t.bounds(g, t.numbered, vexec.WholeMorsel).Max; !greatest.IsNull() {
			t.noteNumber(greatest.Int64())
		}
	}
}

func (l *Loader) close() {
	if l.job == nil {
		return
	}
	l.writer.close()
	for _, sorter := range l.sorters {
		sorter.Close()
	}
	l.tx.adopt(l.job)
	l.job = nil
}

// writeIndex stores new entries of x. If x is unique, the first key that comes twice
// among them, or that t has in x already, is left for the end of the statement to report.
func (tx *Tx) writeIndex(j *job, t *table, x *index, sorter *keysort.Sorter) error {
	if !x.Unique() {
		return j.writeEntries(x.space, sorter, nil)
	}
	p := tx.newProbe(t)
	defer p.close()
	existing := t.indexOf(x.ID)
	var previous []byte
	reported := false
	return j.writeEntries(x.space, sorter, func(entry []byte) (err error) {
		if reported {
			return nil
		}
		key, _ := indexkey.Split(entry)
		reported = bytes.Equal(key, previous) && !indexkey.HasNull(key)
		previous = append(previous[:0], key...)
		if !reported && existing >= 0 && t.rows > 0 {
			reported, err = p.holds(existing, previous)
		}
		if reported {
			tx.suspect(t.def, x.Index, key)
		}
		return err
	})
}
