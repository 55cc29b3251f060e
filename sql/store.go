package sql

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/riffledb/riffle/kv"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
)

// A store is an open folder, or a database in memory, with its memory pool.
type store struct {
	path   string
	folder fs.FileInfo // nil in memory
	pool   *memory.Pool
	users  int // guarded by stores.mu

	// inUse is held for reading while a snapshot is open, so that a store that
	// was opened read-only can be opened again when a writer joins.
	inUse    sync.RWMutex
	kv       *kv.DB
	readOnly bool

	limitMu   sync.Mutex
	baseLimit int64    // from a data source name, or the default
	limitedBy *Session // the session whose SET is in force, or nil
}

// stores lists the folders that this process has open.
var stores struct {
	mu   sync.Mutex
	open []*store
}

// openStore opens the store that c names, or joins those who have. The caller releases it.
func openStore(c *config) (*store, error) {
	stores.mu.Lock()
	s, isNew, err := findOrOpenLocked(c)
	stores.mu.Unlock()
	if err != nil || isNew {
		return s, err
	}
	if !c.readOnly {
		if err := s.makeWritable(c.settings.BusyTimeout); err != nil {
			_ = s.release() // The first failure says more.
			return nil, err
		}
	}
	if c.setsMemoryLimit {
		s.limitMu.Lock()
		defer s.limitMu.Unlock()
		s.baseLimit = c.settings.MemoryLimit
		s.pool.SetLimit(s.baseLimit)
	}
	return s, nil
}

func findOrOpenLocked(c *config) (s *store, isNew bool, err error) {
	defer fault.Recover(&err)
	s = &store{readOnly: c.readOnly, users: 1, baseLimit: c.settings.MemoryLimit}
	if c.path != "" {
		// The host may change its working directory later.
		if s.path, err = filepath.Abs(c.path); err != nil {
			return nil, false, fault.New(fault.IO, "cannot open %q: %w", c.path, err)
		}
		if _, err := os.Stat(s.path); err != nil && c.mustExist {
			return nil, false, fault.New(fault.IO, "mode=rw opens only a database that exists: %w", err)
		}
		if shared := findLocked(s.path); shared != nil {
			shared.users++
			return shared, false, nil
		}
	}
	s.pool = memory.NewPool(s.baseLimit)
	options := kv.Options{Path: s.path, ReadOnly: s.readOnly && s.path != "", Pool: s.pool, SmallLimits: c.smallLimits}
	if s.kv, err = kv.Open(options); err != nil {
		s.pool.Close()
		return nil, false, err
	}
	if s.folder, err = os.Stat(s.path); err == nil {
		stores.open = append(stores.open, s)
	}
	return s, true, nil
}

func findLocked(path string) *store {
	if folder, err := os.Stat(path); err == nil {
		for _, s := range stores.open {
			if os.SameFile(s.folder, folder) {
				return s
			}
		}
	}
	return nil
}

// makeWritable opens a read-only store again, at a moment when nobody reads it.
// It polls, because a waiting Lock would hold up new readers.
func (s *store) makeWritable(patience time.Duration) error {
	for start := time.Now(); s.isReadOnly(); time.Sleep(time.Millisecond) {
		if s.inUse.TryLock() {
			defer s.inUse.Unlock()
			return s.reopenLocked()
		}
		if time.Since(start) > patience {
			return fault.New(fault.Busy, "cannot open %q for writing: queries with mode=ro kept it busy for %v",
				s.path, patience)
		}
	}
	return nil
}

func (s *store) isReadOnly() bool {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	return s.readOnly
}

func (s *store) reopenLocked() error {
	if !s.readOnly {
		return nil
	}
	if err := s.kv.Close(); err != nil {
		return err
	}
	db, err := kv.Open(kv.Options{Path: s.path, Pool: s.pool})
	if err == nil {
		s.kv, s.readOnly = db, false
	} else if db, again := kv.Open(kv.Options{Path: s.path, ReadOnly: true, Pool: s.pool}); again == nil {
		s.kv = db
	}
	return err
}

// limitMemory resizes the pool until by resets it or closes, or another session sets it.
func (s *store) limitMemory(by *Session, limit int64) {
	s.limitMu.Lock()
	defer s.limitMu.Unlock()
	s.limitedBy = by
	s.pool.SetLimit(limit)
}

func (s *store) unlimitMemory(by *Session) {
	s.limitMu.Lock()
	defer s.limitMu.Unlock()
	if s.limitedBy == by {
		s.limitedBy = nil
		s.pool.SetLimit(s.baseLimit)
	}
}

func (s *store) retain() {
	stores.mu.Lock()
	defer stores.mu.Unlock()
	s.users++
}

// release closes the store if the caller was its last user.
func (s *store) release() error {
	stores.mu.Lock()
	defer stores.mu.Unlock()
	if s.users--; s.users > 0 {
		return nil
	}
	stores.open = slices.DeleteFunc(stores.open, func(other *store) bool { return other == s })
	defer s.pool.Close()
	return s.kv.Close()
}
