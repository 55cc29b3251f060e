package kv

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/riffledb/riffle/kv/internal/chunk"
	"github.com/riffledb/riffle/kv/internal/store"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// Each file is damaged in turn. Reading gives the right rows or an error, and all is well once the file is mended.
func TestDamagedFiles(t *testing.T) {
	original, w := t.TempDir(), newWorkload(1)
	for range 2 { // the second open moves the first log into tables
		db := mustOpen(t, Options{Path: original, SmallLimits: true})
		for range 12 {
			must(t, w.transaction(db))
		}
		must(t, db.Close())
	}
	read := func(path string) error {
		db, err := Open(Options{Path: path, Pool: memory.NewPool(64 << 20), SmallLimits: true})
		if err != nil {
			return err
		}
		s := snapshot(t, db)
		err = w.committed.verify(s, w.random)
		s.Close()
		return cmp.Or(err, db.Close())
	}
	damages := map[string]func(path string, data []byte) error{
		"removed": func(path string, _ []byte) error { return os.Remove(path) },
		"emptied": func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"halved":  func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"flipped": func(path string, data []byte) error {
			data = bytes.Clone(data)
			data[w.random.IntN(len(data))] ^= 0x10
			return os.WriteFile(path, data, 0o644)
		},
	}
	files, err := filepath.Glob(filepath.Join(original, "store", "*"))
	must(t, err)
	detected := 0
	for _, file := range append(files, filepath.Join(original, "RIFFLE"), filepath.Join(original, "SEAL")) {
		data, err := os.ReadFile(file)
		if must(t, err); len(data) < 2 {
			continue
		}
		for how, damage := range damages {
			path := filepath.Join(t.TempDir(), "db")
			must(t, os.CopyFS(path, os.DirFS(original)))
			victim := path + strings.TrimPrefix(file, original)
			must(t, damage(victim, data))
			err := read(path)
			if err == nil {
				continue
			}
			detected++
			if fault.CodeOf(err) != fault.Corrupt {
				t.Errorf("%s %s: code %q: %.200v", filepath.Base(file), how, fault.CodeOf(err), err)
			}
			must(t, os.WriteFile(victim, data, 0o644))
			if err := read(path); err != nil {
				t.Errorf("%s %s, and mended: %.200v", filepath.Base(file), how, err)
			}
		}
	}
	if detected < 10 {
		t.Errorf("only %d kinds of damage were noticed", detected)
	}
}

func TestCheckFindsPlantedDamage(t *testing.T) {
	const rows = 5000
	// rechunk replaces a column of the only group by values that encode to the same size.
	rechunk := func(col int, value func(row int64) int64) func(*table, store.Batch) {
		return func(table *table, batch store.Batch) {
			var v vector.Vector
			for i := range vector.Reset[int64](&v, types.BigInt, rows) {
				v.Set(i, integer(value(int64(i))))
			}
			data, _ := new(chunk.Encoder).Encode(nil, nil, &v)
			c := table.groups[0].columns[col]
			c.size = len(data)
			batch.Set(makeKey(chunkKind, c.id), data)
		}
	}
	put := func(values ...types.Value) func(*table, store.Batch) {
		return func(table *table, _ store.Batch) {
			table.set(rows, version{row: table.layout.Pack(values), present: true})
			table.rows++
		}
	}
	null := types.Value{}
	for want, plant := range map[string]func(*table, store.Batch){
		`column "label": the database is damaged`: func(table *table, batch store.Batch) {
			batch.Delete(makeKey(chunkKind, table.groups[0].columns[2].id))
		},
		`row group 0, column "amount"`: func(table *table, batch store.Batch) {
			c := table.groups[0].columns[1]
			batch.Set(makeKey(chunkKind, c.id), bytes.Repeat([]byte{0x77}, c.size))
		},
		"outside the recorded bounds": rechunk(0, func(row int64) int64 { return row + 2 }),
		`"by_amount": it has no entry for row 7`: func(table *table, batch store.Batch) {
			entry := table.appendEntry(nil, 1, 7, table.layout.Pack(item(8)))
			batch.Delete(table.indexes[1].space.appendStoreKey(nil, entry))
		},
		"do not span the recorded range": func(table *table, _ store.Batch) {
			c := table.groups[0].columns[0]
			c.summaryBytes[len(binary.AppendUvarint(nil, rows))+4] = 0 // the lower bound, which was 1
		},
		"is out of order": rechunk(0, func(row int64) int64 { return 1 + (row ^ 1) }),
		"NULLs, but 1 are recorded": func(table *table, _ store.Batch) {
			table.groups[0].columns[1].summaryBytes[len(binary.AppendUvarint(nil, rows))] = 1
		},
		"malformed entry": func(table *table, batch store.Batch) {
			batch.Set(table.indexes[1].space.appendStoreKey(nil, []byte{0xfe}), nil)
		},
		"is used twice": func(table *table, _ store.Batch) {
			table.indexes[0].space.id = table.groups[0].columns[0].id
		},
		"duplicate key (id) = (3)":              put(item(3)...),
		`column "id" is NOT NULL`:               put(null, null, null),
		"there are 5000, but 5001 are recorded": func(table *table, _ store.Batch) { table.rows++ },
	} {
		db := mustOpen(t, Options{})
		def := create(t, db, items(primaryKey, amountIndex))
		loadItems(t, db, def, 1, rows)
		must(t, checkSound(snapshot(t, db)))

		tx, err := db.Begin(background, forever)
		must(t, err)
		batch := db.store.NewBatch()
		plant(tx.edit(tx.state.table(def.ID)), batch)
		must(t, batch.Commit())
		tx.refresh()
		s := tx.Snapshot()
		problems, err := s.Check(background)
		if err != nil || !strings.Contains(strings.Join(problems, "\n"), want) {
			t.Errorf("got problems %q and error %v, want a problem with %q", problems, err, want)
		}
		s.Close()
		tx.Rollback()
	}
}
