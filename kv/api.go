package kv

import (
	"context"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

var errUnbuilt = fault.New(fault.Unsupported, "storage is not built yet")

// RowIDField is the field of a scan that holds each row's BIGINT row ID.
const RowIDField = -1

// Options configures [Open].
type Options struct {
	// Path is the database's folder, which is made if need be. Empty means in memory.
	Path     string
	ReadOnly bool
	// Pool is charged for caches and bulk writes. It is required.
	Pool *memory.Pool
	// FS replaces the operating system's files, for tests.
	FS vfs.FS
}

// A DB is an open store, safe for concurrent use. A folder can be open only
// once, even within a process, so callers share a DB (match folders with os.SameFile).
type DB struct{}

// Open opens or creates a store, and drops the TEMP objects that a crash left.
func Open(Options) (*DB, error) { return nil, errUnbuilt }

// Close ends background work and refuses new snapshots and transactions. The
// files close now or, if some of those are still open, with the last of them.
func (db *DB) Close() error { return errUnbuilt }

// TempDir returns a folder for spill files, emptied at every open. It is empty
// for a store that is in memory or read-only.
func (db *DB) TempDir() string { return "" }

// Snapshot returns the last durable state. It never waits.
func (db *DB) Snapshot() (*Snapshot, error) { return nil, errUnbuilt }

// Begin waits in a fair queue for the writer's place, until ctx ends or for at
// most busyTimeout. The transaction does not keep ctx.
func (db *DB) Begin(ctx context.Context, busyTimeout time.Duration) (*Tx, error) {
	return nil, errUnbuilt
}

// Vacuum folds and merges all tables and gives space back now. It takes the
// writer's place itself, so the caller must not hold a transaction.
func (db *DB) Vacuum(ctx context.Context, busyTimeout time.Duration) error { return errUnbuilt }

// Backup writes a consistent copy of the store to dir, which must be absent or empty.
func (db *DB) Backup(ctx context.Context, dir string) error { return errUnbuilt }

// A Reader is a [Snapshot], or a [Tx], which sees all its own writes at once.
// Tables and indexes passed to it must come from a catalog of the same version.
type Reader interface {
	// Catalog hides TEMP objects; use its For method to see one connection's.
	Catalog() *catalog.Catalog
	// Rows returns the exact number of rows, in constant time.
	Rows(t *catalog.Table) int64
	// Statistics returns estimates, usually from a cache. Do not change them.
	Statistics(t *catalog.Table) *catalog.Statistics
	// Lookup appends to ids, in key order, the IDs of at most limit rows (0 means
	// all) whose leading key columns equal prefix. The values have those columns'
	// types. A NULL among them matches nothing.
	Lookup(ids []int64, t *catalog.Table, x *catalog.Index, prefix []types.Value, limit int) ([]int64, error)
	// Fetch fills out with the given fields of a row, or with all columns if
	// fields is nil, and reports whether the row exists. Strings stay valid for good.
	Fetch(out []types.Value, t *catalog.Table, id int64, fields []int) (bool, error)
}

// A Snapshot is a state that never changes. It is safe for concurrent use.
type Snapshot struct{ Reader }

// Close releases s, after every cursor on it has closed. It may be called twice.
func (s *Snapshot) Close() {}

// Scan returns the rows of t. Fields are column positions, or RowIDField.
func (s *Snapshot) Scan(t *catalog.Table) vexec.Source { return nil }

// A Range is a part of an index. Its values have their key columns' types.
type Range struct {
	// Prefixes each give values for the same leading key columns, in any order and
	// perhaps repeated. One that holds a NULL matches nothing. Nil means no prefix.
	Prefixes [][]types.Value
	// Low and High, where not nil, bound the next key column, which then is not
	// NULL. A NULL bound matches nothing.
	Low, High         *types.Value
	LowOpen, HighOpen bool
	// Ordered asks for rows in key order, NULLs last, or with Backward its reverse.
	// The cursor then has one unit, of morsels that start small, so a LIMIT is cheap.
	Ordered, Backward bool
}

// Seek is like [Snapshot.Scan] for the rows in r. Unless r is Ordered it may
// yield other rows too, when a scan is cheaper.
func (s *Snapshot) Seek(t *catalog.Table, x *catalog.Index, r Range) vexec.Source { return nil }

// Check verifies chunks, bounds, indexes, NOT NULL and UNIQUE, and describes
// each fault that it finds. CHECK and FOREIGN KEY are SQL, and so are the caller's.
func (s *Snapshot) Check(ctx context.Context) (problems []string, err error) { return nil, errUnbuilt }

// A Tx holds the writer's place. One goroutine at a time uses it. Every write
// goes between BeginStatement and EndStatement or UndoStatement, and after an
// error from a write the caller must undo the statement or roll back.
// Rows have a value of the right type (or NULL) for each column, and are copied.
type Tx struct{ Reader }

// BeginStatement marks the point that UndoStatement returns to. It costs
// nanoseconds. Long work in the statement ends when ctx does.
func (tx *Tx) BeginStatement(ctx context.Context) {}

// EndStatement checks the unique keys that the statement wrote, and keeps its
// writes. If a check fails it undoes them, and returns a fault.Unique error.
func (tx *Tx) EndStatement() error { return errUnbuilt }

// UndoStatement undoes the writes since BeginStatement. After EndStatement it does nothing.
func (tx *Tx) UndoStatement() {}

// Snapshot returns the transaction's state as it is now. It stays valid until it
// is closed, through later writes, Commit and Rollback. It makes the next write
// cost about a microsecond more, so a write by key should read through tx itself.
func (tx *Tx) Snapshot() *Snapshot { return nil }

// A Savepoint is a state of a transaction. It needs no release.
type Savepoint struct{}

// Savepoint returns the present state. Call it between statements.
func (tx *Tx) Savepoint() Savepoint { return Savepoint{} }

// RollbackTo returns to sp, which stays usable. Savepoints made after sp do not.
func (tx *Tx) RollbackTo(sp Savepoint) {}

// Commit returns once the writes are durable and visible. It ends tx even if it fails.
func (tx *Tx) Commit() error { return errUnbuilt }

// Rollback ends tx and discards its writes. After tx has ended it does nothing.
func (tx *Tx) Rollback() {}

// Insert adds a row and returns its row ID, which is not its primary key.
func (tx *Tx) Insert(t *catalog.Table, row []types.Value) (int64, error) { return 0, errUnbuilt }

// Update replaces a whole row, which keeps its ID, and reports whether it existed.
func (tx *Tx) Update(t *catalog.Table, id int64, row []types.Value) (bool, error) {
	return false, errUnbuilt
}

// Delete removes a row, and reports whether it existed.
func (tx *Tx) Delete(t *catalog.Table, id int64) (bool, error) { return false, errUnbuilt }

// NextNumber returns the value for the numbered column of the next row of t.
// It reserves nothing: the number moves on when a row that holds it is written.
// A caller that feeds a [Loader] asks once, before Load, and counts on by itself.
func (tx *Tx) NextNumber(t *catalog.Table) (int64, error) { return 0, errUnbuilt }

// A Loader appends any number of rows to a table, in bounded memory. A few rows
// go to the tail; more become row groups, which other goroutines encode and write.
// Until it finishes its rows are not visible, and the table takes no other write.
type Loader struct{}

// Load starts a load that uses up to threads goroutines. Undoing the statement, or ending tx, abandons it.
func (tx *Tx) Load(t *catalog.Table, threads int) (*Loader, error) { return nil, errUnbuilt }

// Append copies b, which has a vector for each column. Calls must not overlap.
func (l *Loader) Append(b *vector.Batch) error { return errUnbuilt }

// Finish makes the rows part of the table. Call it before EndStatement.
func (l *Loader) Finish() error { return errUnbuilt }

// CreateTable adds an empty table, and returns its description with IDs filled in.
// It fails with fault.AlreadyExists if the name is taken within t.Owner.
func (tx *Tx) CreateTable(t *catalog.Table) (*catalog.Table, error) { return nil, errUnbuilt }

// AlterTable replaces the table that has t.ID by t, an edited clone, and returns the
// new description. Parts are matched by ID: a column with ID zero is added, and old
// rows show its Backfill; an index with ID zero is built, and checked if unique;
// what t lacks is dropped. All else may change freely, except a column's type.
func (tx *Tx) AlterTable(t *catalog.Table) (*catalog.Table, error) { return nil, errUnbuilt }

// DropTable removes a table with its rows and indexes.
func (tx *Tx) DropTable(t *catalog.Table) error { return errUnbuilt }

// Truncate removes all rows, in constant time.
func (tx *Tx) Truncate(t *catalog.Table) error { return errUnbuilt }

// CreateView adds a view. It fails with fault.AlreadyExists if the name is taken within v.Owner.
func (tx *Tx) CreateView(v *catalog.View) error { return errUnbuilt }

// DropView removes a view.
func (tx *Tx) DropView(v *catalog.View) error { return errUnbuilt }

// DropOwned drops the TEMP tables and views of a connection that has closed. It
// does not wait: the work is done in the background.
func (db *DB) DropOwned(owner catalog.Owner) {}
