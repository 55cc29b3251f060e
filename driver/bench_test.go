package driver_test

import (
	"database/sql"
	"testing"
)

// BenchmarkByKey times the statements that run without a pipeline, and some that need
// one. All run in one transaction, so that no sync is counted.
func BenchmarkByKey(b *testing.B) {
	const rows = 200_000
	db := open(b, b.TempDir())
	exec(b, db, `CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT NOT NULL, n INTEGER CHECK (n >= 0), score DOUBLE);
		INSERT INTO t SELECT i, 'row ' || i, i, i / 8 FROM range(?) r(i)`, rows)
	for _, c := range []struct{ name, query string }{
		{"select", "SELECT name FROM t WHERE id = ?"},
		{"insert", "INSERT INTO t (name, n, score) VALUES ('new', ?, 0.5)"},
		{"update", "UPDATE t SET n = n + 1 WHERE id = ?"},
		{"upsert", "INSERT INTO t VALUES (?, 'new', 1, 0) ON CONFLICT (id) DO UPDATE SET n = n + excluded.n"},
		{"delete", "DELETE FROM t WHERE id = ?"},
		{"count", "SELECT count(*) FROM t WHERE id = ?"},
		{"exists", "SELECT EXISTS (SELECT 1 FROM t WHERE id = ?)"},
		{"page", "SELECT name FROM t WHERE id >= ? ORDER BY id LIMIT 10"},
		{"join", "SELECT b.name FROM t a JOIN t b ON b.id = a.n WHERE a.id = ?"},
	} {
		b.Run(c.name, func(b *testing.B) {
			tx, err := db.Begin()
			must(b, err)
			defer func() { must(b, tx.Rollback()) }()
			stmt, err := tx.Prepare(c.query)
			must(b, err)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if key := i * 7919 % rows; c.query[0] == 'S' {
					err = stmt.QueryRow(key).Scan(new(sql.NullString))
				} else {
					_, err = stmt.Exec(key)
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
