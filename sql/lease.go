package sql

import (
	"sync/atomic"

	"github.com/riffledb/riffle/kv"
)

// A lease keeps a snapshot open until all who share it have released it, since a
// query's rows may outlast both its call and its transaction.
type lease struct {
	*kv.Snapshot
	store   *store // whose inUse the lease holds, or nil
	holders atomic.Int32
}

func newLease(snapshot *kv.Snapshot, from *store) *lease {
	l := &lease{Snapshot: snapshot, store: from}
	return l.share()
}

// lease returns the last durable state.
func (s *store) lease() (*lease, error) {
	s.inUse.RLock()
	snapshot, err := s.kv.Snapshot()
	if err != nil {
		s.inUse.RUnlock()
		return nil, err
	}
	return newLease(snapshot, s), nil
}

func (l *lease) share() *lease {
	l.holders.Add(1)
	return l
}

func (l *lease) release() {
	if l.holders.Add(-1) > 0 {
		return
	}
	l.Close()
	if l.store != nil {
		l.store.inUse.RUnlock()
	}
}
