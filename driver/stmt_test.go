package driver_test

import (
	"path/filepath"
	"testing"

	riffle "github.com/riffledb/riffle/driver"
)

func TestResults(t *testing.T) {
	c := connect(t, open(t, ":memory:"))
	for _, step := range []struct {
		query           string
		changed, lastID int64
	}{
		{"CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT UNIQUE)", 0, 0},
		{"INSERT INTO t (v) VALUES ('a'), ('b')", 2, 2},
		{"INSERT INTO t VALUES (40, 'c') RETURNING id", 1, 40},
		{"INSERT OR IGNORE INTO t (v) VALUES ('a')", 0, 40},
		{"INSERT INTO t (v) SELECT i FROM generate_series(1, 5000) g(i)", 5000, 5040},
		{"UPDATE t SET v = NULL WHERE id < 42", 4, 5040},
		{"SELECT * FROM t", 0, 5040},
		{"DELETE FROM t WHERE id = 1; DELETE FROM t WHERE id = 2", 2, 5040},
		{"DELETE FROM t", 5001, 5040},
		{" -- nothing\n;", 0, 5040},
	} {
		result := exec(t, c, step.query)
		changed, err := result.RowsAffected()
		must(t, err)
		lastID, err := result.LastInsertId()
		must(t, err)
		if changed != step.changed || lastID != step.lastID {
			t.Errorf("%s: changed %d with last ID %d, want %d and %d",
				step.query, changed, lastID, step.changed, step.lastID)
		}
	}
}

func TestErrorsHaveCodesAndPlaces(t *testing.T) {
	db := open(t, ":memory:")
	exec(t, db, `CREATE TABLE p (id INTEGER PRIMARY KEY, n INTEGER NOT NULL CONSTRAINT positive CHECK (n > 0));
		CREATE TABLE c (p INTEGER REFERENCES p); INSERT INTO p VALUES (1, 1)`)
	for _, c := range []struct {
		query      string
		code       riffle.Code
		constraint string
		line, col  int
	}{
		{"SELECT 1;\nSELECT 'é', FROM FROM", riffle.CodeSyntax, "", 2, 18},
		{"SELECT 1;\n SELECT nn FROM p", riffle.CodeNotFound, "", 2, 9},
		{"INSERT INTO p VALUES (1, 1)", riffle.CodeUnique, "p_pkey", 1, 1},
		{"INSERT INTO p VALUES (2, NULL)", riffle.CodeNotNull, "p_n_not_null", 1, 1},
		{"SELECT 1; UPDATE p SET n = 0", riffle.CodeCheck, "positive", 1, 11},
		{"INSERT INTO c VALUES (2)", riffle.CodeForeignKey, "c_p_fkey", 1, 1},
		{"CREATE TABLE p (a INTEGER)", riffle.CodeAlreadyExists, "", 1, 14},
		{"FROM '" + filepath.Join(t.TempDir(), "absent.csv") + "'", riffle.CodeFile, "", 1, 6},
	} {
		e := expectFailure(t, db, c.code, c.query)
		if e.Constraint != c.constraint || e.Line != c.line || e.Col != c.col {
			t.Errorf("%s: got %#v, want constraint %q at %d:%d", c.query, e, c.constraint, c.line, c.col)
		}
	}
}

func TestResultSets(t *testing.T) {
	db := open(t, ":memory:")
	rows, err := db.Query(`CREATE TABLE t AS FROM range(3) r(a); SELECT count(*) FROM t;
		DELETE FROM t WHERE a > 0 RETURNING a; SELECT a, 'left' FROM t; DROP TABLE t`)
	must(t, err)
	expect(t, db, "", "SHOW TABLES")
	for i, want := range []string{"3", "1; 2", "0 left"} {
		if i > 0 && !rows.NextResultSet() {
			t.Fatalf("result %d is missing: %v", i, rows.Err())
		}
		if got := text(t, rows); got != want {
			t.Errorf("result %d is %s, want %s", i, got, want)
		}
	}
	if rows.NextResultSet() {
		t.Error("there is a result too many")
	}
}

func TestPreparedStatementFollowsChanges(t *testing.T) {
	c := connect(t, open(t, ":memory:"))
	exec(t, c, "CREATE TABLE t (id INTEGER PRIMARY KEY, v INTEGER); INSERT INTO t VALUES (1, 7)")
	stmt, err := c.PrepareContext(t.Context(), "SELECT *, v / ? FROM t WHERE id = 1")
	must(t, err)
	for _, step := range []struct {
		change string
		arg    any
		want   string
	}{
		{"", 2, "1 7 3.5"},
		{"", nil, "1 7 <nil>"},
		{"SET integer_division = true", 2, "1 7 3"},
		{"", 2.0, "1 7 3.5"},
		{"BEGIN; ALTER TABLE t ADD COLUMN w TEXT DEFAULT 'new'", 2, "1 7 new 3"},
		{"ROLLBACK", 2, "1 7 3"},
		{"CREATE TEMP TABLE t AS SELECT 1 AS id, 20 AS v", 2, "1 20 10"},
	} {
		exec(t, c, step.change)
		rows, err := stmt.Query(step.arg)
		must(t, err)
		if got := text(t, rows); got != step.want {
			t.Errorf("after %q: got %s, want %s", step.change, got, step.want)
		}
	}
}

func TestFilesAreReadAfresh(t *testing.T) {
	db, path := open(t, ":memory:"), filepath.Join(t.TempDir(), "f.csv")
	exec(t, db, "COPY (SELECT 1 AS a) TO ?", path)
	expect(t, db, "1", "FROM read_csv(?)", path)
	exec(t, db, "COPY (SELECT 'x' AS a, 2 AS b) TO ?", path)
	expect(t, db, "x 2", "FROM read_csv(?)", path)
}

// A lookup through an index gives way to the pipelines when it meets many rows.
func TestLookupsOfAnySize(t *testing.T) {
	db := open(t, ":memory:")
	exec(t, db, `CREATE TABLE t AS SELECT i, CASE WHEN i < 500 THEN 0 ELSE i END AS k FROM range(100000) r(i);
		CREATE INDEX ON t (k)`)
	const update = "UPDATE t SET i = -1 WHERE k = ?"
	for key, want := range map[int]int64{0: 500, 499: 0, 500: 1} {
		if changed, _ := exec(t, db, update, key).RowsAffected(); changed != want {
			t.Errorf("key %d changed %d rows, want %d", key, changed, want)
		}
	}
	expect(t, db, "600; 700", "SELECT i FROM t WHERE k IN (?, ?, ?, NULL)", 700, 600, 700)
	expect(t, db, "-1; -1", "SELECT i FROM t WHERE k = ? LIMIT ?", 0, 2)
}

func TestPrepareChecksNames(t *testing.T) {
	db := open(t, ":memory:")
	exec(t, db, "CREATE TABLE t (a INTEGER)")
	for query, sound := range map[string]bool{
		"SELECT b FROM t WHERE a = ?":                      false,
		"INSERT INTO u VALUES (?)":                         false,
		"DELETE FROM t WHERE nonsense(a, ?)":               false,
		"SELECT substr(?, ?), a + ? FROM t LIMIT ?":        true,
		"SELECT current_setting(?), date_trunc(?, now())":  true,
		"SELECT b FROM read_csv(?)":                        true,
		"CREATE TABLE u (a INTEGER); INSERT INTO u FROM t": true,
	} {
		if _, err := db.Prepare(query); (err == nil) != sound {
			t.Errorf("%s: got %v", query, err)
		}
	}
}

func TestFailedScriptEndsOnlyItsOwnTransaction(t *testing.T) {
	c := connect(t, open(t, ":memory:"))
	exec(t, c, "CREATE TABLE t (a INTEGER NOT NULL)")
	expectFailure(t, c, riffle.CodeNotNull, "BEGIN; INSERT INTO t VALUES (1); INSERT INTO t VALUES (NULL); COMMIT")
	expectFailure(t, c, riffle.CodeNotNull, "BEGIN; INSERT INTO t VALUES (2); INSERT INTO t VALUES (NULL)")
	expectFailure(t, c, riffle.CodeNotNull, "INSERT INTO t VALUES (NULL); COMMIT")
	exec(t, c, "COMMIT")
	expect(t, c, "2", "FROM t")
}
