package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(s *Store, key string) error {
	batch := s.NewBatch()
	batch.Set([]byte(key), nil)
	return batch.Commit()
}

func open(t *testing.T, disk vfs.FS) *Store {
	s, err := Open(Config{FS: disk, Dir: "store", TempDir: "/", Create: true, IngestBytes: 1 << 10})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func count(t *testing.T, s *Snapshot) (n int) {
	defer s.Release()
	if err := s.Each([]byte("a"), []byte("z"), func(_, _ []byte) error { n++; return nil }); err != nil {
		t.Fatal(err)
	}
	return n
}

func files(disk vfs.FS, suffix string) (n int) {
	names, _ := disk.List("store")
	for _, name := range names {
		if strings.HasSuffix(name, suffix) {
			n++
		}
	}
	return n
}

func TestWriterMakesAFileOnlyOfMuch(t *testing.T) {
	for keys, wantTables := range map[int]int{5: 0, 500: 1} {
		disk := vfs.NewMem()
		s := open(t, disk)
		before, w := s.NewSnapshot(), s.NewWriter(context.Background())
		var err error
		for i := range keys {
			err = errors.Join(err, w.Add(fmt.Appendf(nil, "k%04d", i), []byte("value")))
		}
		err = errors.Join(err, w.Flush())
		if old, now := count(t, before), count(t, s.NewSnapshot()); err != nil || old != 0 || now != keys {
			t.Errorf("snapshots see %d and %d keys (%v), want 0 and %d", old, now, err, keys)
		}
		if got := files(disk, ".sst"); got != wantTables {
			t.Errorf("%d keys made %d tables, want %d", keys, got, wantTables)
		}
	}
}

func TestPaddedLogSurvivesAPowerCutAndIsNotKept(t *testing.T) {
	const commits = 200 // enough to pad the log twice
	disk := vfs.NewCrashableMem()
	s := open(t, disk)
	for i := range commits {
		batch := s.NewBatch()
		batch.Set(fmt.Appendf(nil, "k%d", i), bytes.Repeat([]byte{1}, 900))
		if err := batch.Commit(); err != nil {
			t.Fatal(err)
		}
	}
	if got := count(t, open(t, disk.CrashClone(vfs.CrashCloneCfg{})).NewSnapshot()); got != commits {
		t.Errorf("%d keys are left, want %d", got, commits)
	}
	for range 3 {
		if err := s.Compact(context.Background(), []byte("a"), []byte("z")); err != nil {
			t.Fatal(err)
		}
	}
	if got := files(disk, ".log"); got != 1 {
		t.Errorf("there are %d logs, want 1", got)
	}
}
