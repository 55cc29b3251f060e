package kv

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/riffledb/riffle/kv/internal/cache"
	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/folder"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
)

// Options configures [Open].
type Options struct {
	// Path is the database's folder, which is made if need be. Empty means in memory.
	Path     string
	ReadOnly bool
	// Pool is charged for caches and bulk writes. It is required.
	Pool *memory.Pool
	// FS replaces the operating system's files, for tests.
	FS vfs.FS
	// SmallLimits makes row groups, folds and sweeps happen within dozens of rows, for tests.
	SmallLimits bool
}

// A DB is an open store, safe for concurrent use. A folder can be open only
// once, even within a process, so callers share a DB (match folders with os.SameFile).
type DB struct {
	options Options
	limits  limits
	pool    *memory.Pool
	folder  *folder.Folder // nil in memory
	store   *store.Store
	chunks  *cache.Cache[*chunk.Chunk]
	upkeep  *upkeep
	lastID  atomic.Uint64
	// users counts the open snapshots and transactions, and the DB itself until it is closed.
	users atomic.Int64

	// writer is the writer's place, taken by sending. Go wakes senders in order, so the queue is fair.
	writer chan struct{}
	// These belong to whoever is in the writer's place.
	head         commit // the newest, which may not be durable yet
	lastEdition  edition
	storedLastID uint64

	mu          sync.Mutex
	published   commit    // the newest that is durable
	publication sync.Cond // signals a new published commit, or a failed one
	closed      bool
}

var errClosed = fault.New(fault.Closed, "the database is closed")

// Open opens or creates a store.
func Open(options Options) (db *DB, err error) {
	db = &DB{options: options, limits: usualLimits, pool: options.Pool, writer: make(chan struct{}, 1)}
	db.publication.L = &db.mu
	if options.SmallLimits {
		db.limits = smallLimits
	}
	if db.options.FS == nil {
		db.options.FS = vfs.Default
	}
	if err := db.start(); err != nil {
		_ = db.closeFiles() // the first failure is the one to report
		return nil, err
	}
	db.chunks = cache.New[*chunk.Chunk](db.pool)
	db.users.Store(1)
	db.startUpkeep()
	return db, nil
}

func (db *DB) start() (err error) {
	defer fault.Recover(&err)
	if db.options.Path == "" {
		err = db.openInMemory()
	} else {
		err = db.openFolder()
	}
	if err != nil {
		return err
	}
	disk := db.store.NewSnapshot()
	defer disk.Release()
	s, found, err := recoverState(disk)
	if err != nil {
		return err
	}
	db.storedLastID = found.lastID
	db.lastID.Store(found.lastID)
	if len(found.interrupted) > 0 && !db.options.ReadOnly {
		if err := db.sweepOrphans(s, found.interrupted); err != nil {
			return err
		}
	}
	db.head = commit{state: s, disk: db.store.NewSnapshot()}
	db.published = commit{state: s, disk: db.head.disk.Retain()}
	return nil
}

func (db *DB) openInMemory() (err error) {
	config := store.Config{
		FS: vfs.NewMem(), Dir: "store", TempDir: "/", Create: true, Volatile: true,
		MemoryLimit: db.pool.Limit(), IngestBytes: db.limits.ingestBytes,
	}
	db.store, err = store.Open(config)
	return err
}

func (db *DB) openFolder() (err error) {
	if db.folder, err = folder.Open(db.options.FS, db.options.Path, db.options.ReadOnly); err != nil {
		return err
	}
	if db.folder.Blank {
		if err := db.createStore(db.folder, func(*store.Store) error { return nil }); err != nil {
			return err
		}
	} else if !db.options.ReadOnly {
		if err := db.folder.ClearTemp(); err != nil {
			return err
		}
	}
	config := db.storeConfig(db.folder)
	config.ReadOnly = db.options.ReadOnly
	db.store, err = store.Open(config)
	return err
}

// createStore makes a database in a blank folder, and closes it. It must not be used
// before it is opened again: Pebble cannot tell damage in a store's first log from a torn write.
func (db *DB) createStore(f *folder.Folder, fill func(*store.Store) error) error {
	return f.Create(func() error {
		if err := f.ClearTemp(); err != nil {
			return err
		}
		config := db.storeConfig(f)
		config.Create = true
		created, err := store.Open(config)
		if err != nil {
			return err
		}
		return cmp.Or(fill(created), created.Close())
	})
}

func (db *DB) storeConfig(f *folder.Folder) store.Config {
	return store.Config{
		FS: db.options.FS, Dir: f.Store(), TempDir: f.Temp(),
		MemoryLimit: db.pool.Limit(), IngestBytes: db.limits.ingestBytes,
	}
}

// Close ends background work and refuses new snapshots and transactions. The
// files close now or, if some of those are still open, with the last of them.
func (db *DB) Close() error {
	db.mu.Lock()
	wasClosed := db.closed
	db.closed = true
	db.mu.Unlock()
	if wasClosed {
		return nil
	}
	db.upkeep.stop()
	return db.release()
}

// release ends one use of db. The last one closes it.
func (db *DB) release() error {
	if db.users.Add(-1) > 0 {
		return nil
	}
	db.head.disk.Release()
	db.published.disk.Release()
	db.chunks.Close()
	return db.closeFiles()
}

func (db *DB) closeFiles() (err error) {
	if db.store != nil {
		err = db.store.Close()
	}
	if db.folder != nil {
		err = cmp.Or(err, db.folder.Close())
	}
	return err
}

// TempDir returns a folder for spill files, emptied at every open. It is empty
// for a store that is in memory or read-only.
func (db *DB) TempDir() string {
	if db.folder == nil || db.options.ReadOnly || db.options.FS != vfs.Default {
		return ""
	}
	return db.folder.Temp()
}

// Snapshot returns the last durable state. It never waits.
func (db *DB) Snapshot() (*Snapshot, error) {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return nil, errClosed
	}
	db.users.Add(1)
	return &Snapshot{reader: reader{db: db, state: db.published.state, disk: db.published.disk.Retain()}}, nil
}

// Begin waits in a fair queue for the writer's place, until ctx ends or for at
// most busyTimeout. The transaction does not keep ctx.
func (db *DB) Begin(ctx context.Context, busyTimeout time.Duration) (*Tx, error) {
	if db.options.ReadOnly {
		return nil, fault.New(fault.ReadOnly, "the database is open read-only")
	}
	if err := db.enter(ctx, db.writer, busyTimeout); err != nil {
		return nil, err
	}
	if err := db.retain(); err != nil {
		<-db.writer
		return nil, err
	}
	tx := &Tx{reader: reader{db: db, state: db.head.state, disk: db.head.disk.Retain()}, start: db.head}
	tx.ctx = context.Background()
	tx.freeze()
	if err := db.store.Err(); err != nil {
		tx.Rollback()
		return nil, err
	}
	return tx, nil
}

// retain starts one use of db, unless it is closed.
func (db *DB) retain() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed {
		return errClosed
	}
	db.users.Add(1)
	return nil
}

// enter takes a place, whose holder is a writer or waits for one.
func (db *DB) enter(ctx context.Context, place chan struct{}, busyTimeout time.Duration) error {
	const waitingFor = "waiting for another connection's write transaction to end"
	select {
	case place <- struct{}{}:
		return nil
	default:
	}
	timer := time.NewTimer(busyTimeout)
	defer timer.Stop()
	for {
		select {
		case place <- struct{}{}:
			return nil
		case <-db.upkeep.ctx.Done():
			return errClosed
		case <-ctx.Done():
			return fault.New(fault.Canceled, "cancelled while %s: %w", waitingFor, ctx.Err())
		case <-timer.C:
		}
		// Upkeep is no rival that the caller could know of, and soon makes way.
		if !db.upkeep.writing.Load() {
			break
		}
		timer.Reset(time.Millisecond)
	}
	select {
	case place <- struct{}{}:
		return nil
	default:
		return fault.New(fault.Busy, "the database is busy: gave up after %v (busy_timeout) %s", busyTimeout, waitingFor)
	}
}

// newIDs returns the first of n unused IDs in a row.
func (db *DB) newIDs(n int) uint64 { return db.lastID.Add(uint64(n)) - uint64(n) + 1 }
