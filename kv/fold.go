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
	for i := range f.table.indexes {
		if err := f.updateIndex(i); err != nil {
			return nil, err
		}
	}
	edits, added, err := f.reader.splitTail(f.table)
	if err != nil {
		return nil, err
	}
	return f.rewrite(f.job.db.planRuns(cutPieces(f.table.body, edits, added), f.thorough))
}

// updateIndex stores entries for the tail's new rows and changed keys.
func (f *fold) updateIndex(i int) error {
	t, x := f.table, &f.table.indexes[i]
	sorter := f.job.db.newSorter(f.job.account, 1)
	defer sorter.Close()
	p := f.reader.newProbe(t)
	defer p.close()
	var entry, oldEntry []byte
	for id, r := range t.tail.each {
		entry, oldEntry = t.appendEntry(entry[:0], i, id, r), oldEntry[:0]
		if id <= t.lastID && (r != tombstone || f.listsErasures) {
			var err error
			if oldEntry, err = p.appendStoredEntry(oldEntry, x, id); err != nil {
				return err
			}
		}
		if bytes.Equal(entry, oldEntry) {
			continue
		}
		if len(oldEntry) > 0 && f.listsErasures {
			f.erasures = append(f.erasures, erasure{space: x.space, key: x.space.appendStoreKey(nil, oldEntry), entries: 1})
		}
		if len(entry) > 0 {
			if err := sorter.Add(entry); err != nil {
				return store.Failure(err)
			}
		}
	}
	return f.job.writeEntries(x.space, sorter, nil)
}

// appendStoredEntry adds the entry of a stored row, if there is such a row, to entry.
func (p *probe) appendStoredEntry(entry []byte, x *index, id int64) ([]byte, error) {
	h, found, err := p.findStored(id)
	if !found {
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
	for id, r := range current.each {
		if source.tail.get(id) != (version{row: r, present: true}) {
			t.set(id, t.versionOf(id, r))
		}
	}
	for id := range source.tail.each {
		if !current.get(id).present {
			t.set(id, t.versionOf(id, tombstone))
		}
	}
	tx.erasures = append(tx.erasures, f.erasures...)
}
