package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	riffle "github.com/riffledb/riffle/driver"
)

const endless = "SELECT i FROM range(1000000000000) r(i)"

func TestRowsKeepTableOrder(t *testing.T) {
	db := open(t, ":memory:?threads=4")
	exec(t, db, "CREATE TABLE t AS SELECT i, 'row ' || i AS s FROM range(300000) r(i)")
	rows, err := db.Query("SELECT i FROM t WHERE i % 3 = 0")
	must(t, err)
	want := 0
	for ; rows.Next(); want += 3 {
		var got int
		if must(t, rows.Scan(&got)); got != want {
			t.Fatalf("got row %d, want %d", got, want)
		}
	}
	if must(t, rows.Err()); want != 300000 {
		t.Errorf("the rows ended at %d", want)
	}
}

func TestUnreadRowsHoldUpNothing(t *testing.T) {
	db := open(t, t.TempDir()+"?threads=2")
	exec(t, db, "CREATE TABLE t AS FROM range(200000) r(i)")
	var unread []*sql.Rows
	for _, query := range []string{endless, endless, "FROM t", "FROM t"} {
		rows, err := db.Query(query)
		must(t, err)
		unread = append(unread, rows)
	}
	expect(t, db, "200000", "SELECT count(*) FROM t")
	exec(t, db, "DROP TABLE t; VACUUM")
	count := 0
	for unread[3].Next() {
		count++
	}
	if must(t, unread[3].Err()); count != 200000 {
		t.Errorf("read %d rows of the dropped table, want all", count)
	}
	for _, rows := range unread {
		must(t, rows.Close())
	}
}

func TestWritingWhileIterating(t *testing.T) {
	db := open(t, ":memory:")
	tx := func() client {
		tx, err := db.Begin()
		must(t, err)
		t.Cleanup(func() { must(t, tx.Commit()) })
		return tx
	}
	for _, start := range []func() client{func() client { return db }, tx} {
		c := start()
		exec(t, c, `CREATE OR REPLACE TABLE t (id INTEGER PRIMARY KEY, n INTEGER);
			INSERT INTO t SELECT i, 0 FROM range(20000) r(i)`)
		rows, err := c.QueryContext(t.Context(), "SELECT id, n FROM t")
		must(t, err)
		for rows.Next() {
			var id, n int
			if must(t, rows.Scan(&id, &n)); n != 0 || id >= 20000 {
				t.Fatalf("the query saw the later write (%d, %d)", id, n)
			}
			if id%10 == 0 {
				exec(t, c, "UPDATE t SET n = n + 1 WHERE id = ?; INSERT INTO t (n) VALUES (0)", 19999-id)
			}
		}
		must(t, rows.Err())
		expect(t, c, "22000 2000", "SELECT count(*), sum(n) FROM t")
	}
}

func TestErrorAfterTheFirstRows(t *testing.T) {
	rows, err := open(t, ":memory:").Query("SELECT i,\n(CASE WHEN i < 900000 THEN '1' ELSE 'x' END)::INTEGER\n" +
		"FROM range(1000000) r(i)")
	must(t, err)
	for rows.Next() {
	}
	if e := expectCode(t, rows.Err(), riffle.CodeConversion); e.Line != 2 {
		t.Errorf("the error is on line %d, want 2", e.Line)
	}
}

func TestCancellation(t *testing.T) {
	c := connect(t, open(t, t.TempDir()))
	exec(t, c, "CREATE TABLE t (i INTEGER PRIMARY KEY); INSERT INTO t VALUES (-1)")
	for _, query := range []string{
		"SELECT sum(i) FROM (" + endless + ")",
		"INSERT INTO t " + endless,
		"INSERT OR IGNORE INTO t " + endless,
		"CREATE TABLE u AS " + endless,
		"WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i FROM r) SELECT count(*) FROM r",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		_, err := c.QueryContext(ctx, query)
		cancel()
		if expectCode(t, err, riffle.CodeCanceled); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v does not wrap the context's error", query, err)
		}
		expect(t, c, "t -1", "SELECT table_name, i FROM information_schema.tables, t")
	}
}

func TestProgress(t *testing.T) {
	db := open(t, ":memory:?threads=1")
	exec(t, db, "CREATE TABLE t AS FROM range(400000) r(i)")
	var progress riffle.Progress
	rows, err := db.QueryContext(riffle.WithProgress(t.Context(), &progress), "FROM t")
	must(t, err)
	for range 200000 {
		rows.Next()
	}
	if got := progress.Fraction(); got < 0.25 || got > 0.75 {
		t.Errorf("half way through, the progress is %v", got)
	}
	must(t, rows.Close())
}

func TestNothingLeaks(t *testing.T) {
	count := func() (goroutines, files int) {
		entries, _ := os.ReadDir("/dev/fd") // Some systems lack it, and then count none.
		return runtime.NumGoroutine(), len(entries)
	}
	use := func() {
		db, err := sql.Open("riffle", t.TempDir()+"?debug_force_spill=true")
		must(t, err)
		exec(t, db, "CREATE TABLE t AS FROM range(100000) r(i); CREATE TEMP TABLE u AS FROM t")
		expectFailure(t, db, riffle.CodeConversion, "INSERT INTO t SELECT (i || 'x')::INTEGER FROM t ORDER BY 1")
		for _, query := range []string{endless, "FROM t a JOIN t b USING (i) ORDER BY 1"} {
			rows, err := db.Query(query)
			must(t, err)
			must(t, rows.Close())
		}
		exec(t, db, "BEGIN; DELETE FROM t WHERE i > 5")
		must(t, db.Close())
	}
	use() // The first use starts what the runtime keeps, such as its poller.
	goroutines, files := count()
	use()
	for range 500 {
		if g, f := count(); g <= goroutines && f <= files {
			return
		}
		time.Sleep(10 * time.Millisecond)
	}
	g, f := count()
	t.Errorf("%d goroutines and %d files became %d and %d", goroutines, files, g, f)
}

func TestColumnNamesAreTheCallersToChange(t *testing.T) {
	c := connect(t, open(t, ":memory:"))
	for range 2 {
		rows, err := c.QueryContext(t.Context(), "SELECT 1 AS a")
		must(t, err)
		names, err := rows.Columns()
		if must(t, err); names[0] != "a" {
			t.Errorf("the column is called %q", names[0])
		}
		names[0] = "changed"
		must(t, rows.Close())
	}
}
