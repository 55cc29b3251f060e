package limits

import (
	"database/sql"
	"errors"
	"flag"
	"os"
	"runtime/debug"
	"strings"
	"testing"

	riffle "github.com/riffledb/riffle/driver"
)

var large = flag.Bool("large", false, "also try the limits that take hundreds of megabytes, and run all at their limits")

func open(tb testing.TB) *sql.DB {
	db, err := sql.Open(riffle.Name, ":memory:?memory_limit=2GB")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = db.Close() }) // It holds nothing of worth.
	return db
}

func expectRefusal(t *testing.T, err error, says string) {
	t.Helper()
	e, ok := errors.AsType[*riffle.Error](err)
	if !ok || e.Code != riffle.CodeLimitExceeded || !strings.Contains(e.Msg, says) {
		t.Errorf("got %.200v, want a limit of %s", err, says)
	}
}

// Each template runs at one size, and is refused at another.
var limits = []struct {
	name, text    string
	runs, refused int
	says          string
	costly        bool // to run, though not to refuse
}{
	{"parentheses", "SELECT «(|»1«)|»", 999, 1001, "1000", false},
	{"calls", "SELECT «abs(|»a«)|» FROM t", 999, 1001, "1000", false},
	{"cases", "SELECT «CASE WHEN a > 0 THEN |»1« END|» FROM t", 999, 1001, "1000", false},
	{"signs", "SELECT «- |»a FROM t", 999, 1001, "1000", false},
	{"subqueries", "«FROM (|»FROM t«)|»", 998, 1001, "1000", false},
	{"scalar subqueries", "SELECT «(SELECT |»1«)|»", 998, 1001, "1000", true},
	{"operators", "SELECT a«+ a|» FROM t", 10_000, 10_001, "10000", true},
	{"casts", "SELECT a«::TEXT::INTEGER|» FROM t", 5000, 5001, "10000", true},
	{"conditions", "FROM t WHERE true« AND a > -#|»", 9999, 10_001, "10000", true},
	{"unions", "SELECT 0« UNION ALL SELECT #|»", 10_000, 10_001, "10000", true},
	{"other set operations", "SELECT 0« EXCEPT SELECT #|»", 999, 1001, "1000", true},
	{"tables of one FROM", "SELECT 1 FROM t t0« JOIN t t# ON t#.a = t^.a|»", 998, 1001, "1000", true},
	{"joins and subqueries", "SELECT «(SELECT a FROM t WHERE a = #)|,»", 1999, 2001, "2000", true},
	{"CTEs", "WITH «c# AS (SELECT #)|,» «FROM c#| UNION ALL »", 1000, 1001, "1000", true},
	{"grouping sets", "SELECT 1 FROM t GROUP BY CUBE («a + #|,»)", 12, 13, "4096", true},
	{"columns of a table", "CREATE TABLE u («c# INTEGER|,»)", 10_000, 10_001, "10000", true},
	{"columns of a copy", "CREATE TABLE v AS SELECT «# AS c#|,»", 10_000, 10_001, "10000", true},
	{"columns of a result", "SELECT «*|,» FROM t", 50_000, 50_001, "100000", true},
	{"fields of a row", "FROM t WHERE («a|,») < («#|,»)", 1000, 1001, "1000", true},
	{"windows", "SELECT «rank() OVER (ORDER BY a + #)|,» FROM t", 1000, 1001, "1000", true},
	{"named windows", "SELECT rank() OVER w§ FROM t WINDOW w0 AS (), «w# AS (w^)|,»", 999, 1001, "1000", false},
	{"parameters", "SELECT $§", 0, 1_000_001, "1000000", false},
}

func TestLimits(t *testing.T) {
	// The default is 1 GB. No statement within the limits comes near that.
	defer debug.SetMaxStack(debug.SetMaxStack(64 << 20))
	db := open(t)
	if _, err := db.Exec(narrow); err != nil {
		t.Fatal(err)
	}
	for _, limit := range limits {
		t.Run(limit.name, func(t *testing.T) {
			_, err := db.Exec(expand(limit.text, limit.refused))
			expectRefusal(t, err, limit.says)
			if limit.runs == 0 || limit.costly && !*large {
				return
			}
			if _, err := db.Exec(expand(limit.text, limit.runs)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestLongValues(t *testing.T) {
	db := open(t)
	_, err := db.Exec("SELECT ?", make([]byte, 256<<20+1))
	expectRefusal(t, err, "256 MiB")
	_, err = db.Exec("SELECT repeat('x', 256 * 1024 * 1024 + 1)")
	expectRefusal(t, err, "256 MiB")
}

func TestLongTexts(t *testing.T) {
	if !*large {
		t.Skip("run with -large")
	}
	db := open(t)
	_, err := db.Exec("SELECT '" + strings.Repeat("x", 256<<20) + "'")
	expectRefusal(t, err, "256 MiB")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("long.csv", []byte("a\n"+strings.Repeat("x", 65<<20)+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err = db.Exec("FROM 'long.csv'"); err == nil || !strings.Contains(err.Error(), "64 MiB") {
		t.Errorf("a long line gives %.200v", err)
	}
}
