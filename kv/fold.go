package kv

import (
	"bytes"

	"github.com/riffledb/riffle/kv/internal/indexkey"
	"github.com/riffledb/riffle/kv/internal/store"
)

// A fold makes a body that holds a table's tail, and has no needlessly small or sparse groups.
type fold struct {
	job    *job
	reader *reader
	table  *table // does not change while the fold runs
	// thorough asks for the least space, whatever the cost in rewriting.
	thorough bool
	// listsErasures asks for the entries that the new body does not need. A writer
	// cannot use them, since it may yet undo the fold or write those keys again.
	listsErasures bool
	erasures      []erasure
}

// An erasure names stored entries to delete: one, or if end is set a range.
type erasure struct {
	space    *indexSpace
	key, end []byte
	entries  int64
}

func (f *fold) run() (*body, error) {
	edits, added, err := f.reader.splitTail(f.table)
	if err != nil {
		return nil, err
	}
	folded, err := f.rewrite(f.job.db.planRuns(cutPieces(f.table.body, edits, added), f.thorough))
	for i := 0; i < len(f.table.indexes) && err == nil; i++ {
		err = f.updateIndex(folded, i)
	}
	return folded, store.Failure(err)
}

// updateIndex stores the entries that index i lacks for the rows of folded.
func (f *fold) updateIndex(folded *body, i int) error {
	t, before, after := f.table, &f.table.indexes[i], &folded.indexes[i]
	if after.enteredRows == 0 {
		return nil
	}
	sorter := f.job.db.newSorter(f.job.account)
	defer sorter.Close()
	// enter adds an entry if folded has its row in a group that needs one.
	enter := func(entry []byte) error {
		_, id := indexkey.Split(entry)
		if g := folded.groupOf(id); g < 0 || after.isSorted(folded.groups[g]) {
			return nil
		}
		return sorter.Add(entry)
	}
	unsorted := noLongerSorted(before, folded, after)
	err := f.reader.eachEntry(f.job.ctx, t.body, before, unsorted, func(entry []byte) error {
		if _, id := indexkey.Split(entry); t.tail.get(id).present {
			return nil
		}
		return enter(entry)
	})
	if err == nil {
		err = f.enterTail(i, enter)
	}
	if err != nil {
		return err
	}
	return f.job.writeEntries(before.space, sorter, nil)
}

// noLongerSorted returns the sorted groups of an index that give rows to groups of folded that are not.
func noLongerSorted(before *index, folded *body, after *index) (groups []*group) {
	unsorted := after.unsorted(folded.groups)
	for _, g := range before.sorted {
		for len(unsorted) > 0 && unsorted[0].lastID < g.firstID {
			unsorted = unsorted[1:]
		}
		if len(unsorted) > 0 && unsorted[0].firstID <= g.lastID {
			groups = append(groups, g.group)
		}
	}
	return groups
}

// enterTail gives enter the entries of the tail's rows in index i, except those that are stored already.
func (f *fold) enterTail(i int, enter func(entry []byte) error) (err error) {
	t, x := f.table, &f.table.indexes[i]
	p := f.reader.newProbe(t)
	defer p.close()
	var entry, stored []byte
	for id, r := range t.tail.rows.All {
		entry, stored = t.appendEntry(entry[:0], i, id, r), stored[:0]
		if id <= t.lastID && (r != tombstone || f.listsErasures) {
			if stored, err = p.appendStoredEntry(stored, x, id); err != nil {
				return err
			}
		}
		if bytes.Equal(entry, stored) {
			continue
		}
		if len(stored) > 0 && f.listsErasures {
			key := x.space.appendStoreKey(nil, stored)
			f.erasures = append(f.erasures, erasure{space: x.space, key: key, entries: 1})
		}
		if len(entry) > 0 {
			if err := enter(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// appendStoredEntry adds the entry that the store has for a row, if it needs one, to entry.
func (p *probe) appendStoredEntry(entry []byte, x *index, id int64) ([]byte, error) {
	h, found, err := p.findStored(id)
	if !found || x.isSorted(h.group) {
		return entry, err
	}
	key, err := p.keyOf(x, h)
	return indexkey.AppendRowID(append(entry, key...), id), err
}

// fold folds t as a part of the transaction, and returns its new version.
func (tx *Tx) fold(t *table, thorough bool) (*table, error) {
	f := &fold{job: tx.db.newJob(tx.ctx, t.def), reader: &tx.reader, table: t, thorough: thorough}
	defer tx.adopt(f.job)
	folded, err := f.run()
	if err != nil {
		return nil, err
	}
	tx.prepareReshape()
	t = tx.edit(t)
	t.rebase(folded)
	return t, nil
}

// install gives a table the body that f made of an earlier version, and carries over
// what has changed since. It does nothing if another body has been installed meanwhile.
func (tx *Tx) install(f *fold, folded *body) {
	source := f.table
	t := tx.state.table(source.def.ID)
	if t == nil || t.body != source.body {
		return
	}
	t = tx.edit(t)
	current := t.tail
	t.rebase(folded)
	for id, r := range current.rows.All {
		if source.tail.get(id) != (version{row: r, present: true}) {
			t.set(id, t.versionOf(id, r))
		}
	}
	for id := range source.tail.rows.All {
		if !current.get(id).present {
			t.set(id, t.versionOf(id, tombstone))
		}
	}
	tx.erasures = append(tx.erasures, f.erasures...)
}
