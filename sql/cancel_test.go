package sql

import (
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"testing"

	"github.com/riffledb/riffle/vexec/types"
)

// A fuse is a context that is cancelled once it has been asked a number of times.
type fuse struct {
	context.Context
	cancel context.CancelFunc
	left   atomic.Int64
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

func textOf(t *testing.T, s *Session, query string) (text string) {
	t.Helper()
	script, err := s.Prepare(query)
	must(t, err)
	rows, err := script.Query(t.Context(), nil)
	must(t, err)
	for ; rows != nil; rows = rows.Following() {
		row, err := rows.Next()
		for ; err == nil; row, err = rows.Next() {
			for _, value := range row {
				text += value.String() + " "
			}
		}
		if !errors.Is(err, io.EOF) {
			t.Fatal(err)
		}
	}
	return text
}

// Each statement is cancelled at its first look at its context, then its second, and
// so on, until it gets to its end.
func TestCancelAtEveryStage(t *testing.T) {
	s, files, spill := openSession(t), t.TempDir(), t.TempDir()
	path := types.NewString(types.Varchar, files+"/t.csv")
	planOf(t, s, `SET threads = 2; SET temp_directory = ?;
		CREATE TABLE child (t INTEGER REFERENCES t ON DELETE CASCADE, note TEXT);
		INSERT INTO child SELECT i % 1000, i FROM range(5000) r(i)`, types.NewString(types.Varchar, spill))
	const state = "SELECT count(*), sum(c) FROM t; SELECT count(*) FROM child; SELECT sql FROM sqlite_master"
	for _, text := range []string{
		"SELECT b, count(DISTINCT note), median(c) FROM t FULL JOIN child ON id = t GROUP BY ROLLUP (b) ORDER BY 2",
		"SELECT rank() OVER (PARTITION BY t % 7 ORDER BY note) FROM child WHERE t NOT IN (SELECT a FROM t WHERE c < 9)",
		"WITH x AS MATERIALIZED (FROM t) FROM x JOIN x y ON x.a < y.a AND y.a < 30 " +
			"EXCEPT ALL FROM x, x y WHERE y.id = 1",
		"WITH RECURSIVE r(i) AS (SELECT 1 UNION SELECT id + 1 FROM r JOIN t ON i = id WHERE i < 4) FROM r",
		"SELECT * FROM child ASOF JOIN t ON t >= a ORDER BY note LIMIT 5",
		"COPY child TO ?",
		"COPY child FROM ?",
		"UPDATE t SET c = c + n FROM (SELECT t, count(*) AS n FROM child GROUP BY t) WHERE t = id RETURNING b",
		"DELETE FROM t WHERE id % 500 = 0",
		"CREATE INDEX ON child (note)",
		"ALTER TABLE child ALTER COLUMN note TYPE INTEGER",
		"PRAGMA integrity_check",
	} {
		script, err := s.Prepare(text)
		must(t, err)
		args := []Arg{{Value: path}}[:len(script.statements[0].Params)]
		for _, spills := range []bool{false, true} {
			planOf(t, s, "BEGIN; SET debug_force_spill = ?", types.NewBool(spills))
			before, stored := textOf(t, s, state), countFiles(t, files)
			for looks := int64(0); ; looks += 1 + looks/8 {
				f := &fuse{}
				f.Context, f.cancel = context.WithCancel(t.Context())
				f.left.Store(looks)
				_, err := script.Exec(f, args)
				if f.cancel(); err == nil {
					break
				}
				held, left := s.store.pool.Working(), countFiles(t, spill)+countFiles(t, files)-stored
				after := textOf(t, s, state)
				if !errors.Is(err, context.Canceled) || after != before || held != 0 || left != 0 {
					t.Fatalf("%s, after %d looks: %v; %d bytes and %d files are left of\n%s\nwhich is now\n%s",
						text, looks, err, held, left, before, after)
				}
			}
			must(t, s.Rollback())
		}
	}
}

func countFiles(t *testing.T, dir string) int {
	entries, err := os.ReadDir(dir)
	must(t, err)
	return len(entries)
}
