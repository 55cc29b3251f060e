package kv

import (
	"context"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
)

// A Tx holds the writer's place. One goroutine at a time uses it. Every write
// goes between BeginStatement and EndStatement or UndoStatement, and after an
// error from a write the caller must undo the statement or roll back.
// Rows have a value of the right type (or NULL) for each column, and are copied.
type Tx struct {
	reader
	start   commit
	edition edition
	ended   bool

	// touched lists the tables and views that may differ from start.
	touched map[catalog.ID]struct{}
	// jobs have written ahead, even if they were undone. Ending tx removes what no table kept.
	jobs []*job
	// erasures are index entries for the commit to delete. Only upkeep makes any.
	erasures []erasure

	tailGrowth int // bytes, since the tails of touched were last measured

	packed int    // rows
	slab   []byte // room for more
	key    []byte // scratch

	statement
}

// A statement is what a transaction needs to check or undo its present statement.
type statement struct {
	ctx context.Context
	// undo lists the rows written, until they are many or the statement first changes
	// a body or the schema. Then frozen takes the state at that point, which covers all later writes.
	undo     []undoEntry
	frozen   *state
	suspects []suspect
	loaders  []*Loader
}

type undoEntry struct {
	table    catalog.ID
	id       int64
	previous version
	counters counters
}

var errTxEnded = fault.New(fault.Transaction, "the transaction has ended")

// BeginStatement marks the point that UndoStatement returns to. It costs
// nanoseconds. Long work in the statement ends when ctx does.
func (tx *Tx) BeginStatement(ctx context.Context) {
	tx.closeStatement()
	tx.ctx = ctx
}

// EndStatement checks the unique keys that the statement wrote, and keeps its
// writes. If a check fails it undoes them, and returns a fault.Unique error.
func (tx *Tx) EndStatement() error {
	if err := tx.checkSuspects(); err != nil {
		tx.UndoStatement()
		return err
	}
	tx.closeStatement()
	return nil
}

// UndoStatement undoes the writes since BeginStatement. After EndStatement it does nothing.
func (tx *Tx) UndoStatement() {
	if tx.frozen != nil {
		tx.state = tx.frozen
	}
	for i := len(tx.undo) - 1; i >= 0; i-- {
		entry := &tx.undo[i]
		t := tx.edit(tx.state.table(entry.table))
		t.set(entry.id, entry.previous)
		t.counters, t.knowsGreatest = entry.counters, false
	}
	tx.closeStatement()
}

func (tx *Tx) closeStatement() {
	for _, l := range tx.loaders {
		l.close()
	}
	clear(tx.undo)
	tx.statement = statement{ctx: context.Background(), undo: tx.undo[:0]}
	tx.unsettled = false
}

// Snapshot returns the transaction's state as it is now. It stays valid until it
// is closed, through later writes, Commit and Rollback. It makes the next write
// cost about a microsecond more, so a write by key should read through tx itself.
func (tx *Tx) Snapshot() *Snapshot {
	tx.freeze()
	tx.disk.Retain()
	tx.db.users.Add(1)
	return &Snapshot{reader: tx.reader}
}

// A Savepoint is a state of a transaction. It needs no release.
type Savepoint struct{ state *state }

// Savepoint returns the present state. Call it between statements.
func (tx *Tx) Savepoint() Savepoint { return Savepoint{tx.freeze()} }

// RollbackTo returns to sp, which stays usable. Savepoints made after sp do not.
func (tx *Tx) RollbackTo(sp Savepoint) {
	tx.closeStatement()
	tx.state = sp.state
}

// freeze ends the edition, and returns the state, which now never changes.
func (tx *Tx) freeze() *state {
	tx.db.lastEdition++
	tx.edition = tx.db.lastEdition
	return tx.state
}

// editState returns the state, ready to be changed.
func (tx *Tx) editState() *state {
	if tx.state.edition != tx.edition {
		copied := *tx.state
		copied.edition = tx.edition
		tx.state = &copied
	}
	return tx.state
}

// edit returns t, which is in the present state, ready to be changed.
func (tx *Tx) edit(t *table) *table {
	if t.edition != tx.edition {
		t = t.copyFor(tx.edition)
		tx.editState().tables.Set(tx.edition, t.def.ID, t)
		tx.touch(t.def.ID)
	}
	return t
}

func (tx *Tx) touch(id catalog.ID) {
	if tx.touched == nil {
		tx.touched = make(map[catalog.ID]struct{})
	}
	tx.touched[id] = struct{}{}
}

// prepareReshape comes before any change that the undo log cannot describe.
func (tx *Tx) prepareReshape() {
	if tx.frozen == nil {
		tx.frozen = tx.freeze()
	}
}

// writable returns the table that def describes, if tx can still write.
func (tx *Tx) writable(def *catalog.Table) (*table, error) {
	if tx.ended {
		return nil, errTxEnded
	}
	return tx.state.find(def)
}

// refresh lets tx read what its jobs have written. Nothing that an earlier state
// of tx needs has gone from the store, since only the writer deletes.
func (tx *Tx) refresh() {
	tx.disk.Release()
	tx.disk = tx.db.store.NewSnapshot()
}

func (tx *Tx) canceled() error { return store.Failure(tx.ctx.Err()) }
