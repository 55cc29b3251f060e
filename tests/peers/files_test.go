package main

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/riffledb/riffle/tests/peers/internal/answer"
)

// everyType has enough rows for several pages and blocks, with NULLs in every column but the first.
const everyType = `SELECT i, CASE WHEN i % 7 <> 3 THEN i END AS n, n % 2 = 0 AS flag, (n % 256 - 128)::TINYINT AS i8,
	(n - 9000)::SMALLINT AS i16, n * 500000000000000 - 4000000000000000000 AS i64,
	n::HUGEINT * n * 999999999999999999 AS i128,
	n / 7 AS f, (n % 999)::DECIMAL(4, 1) AS d4, (n * 1234567)::DECIMAL(18, 3) AS d18,
	(-n * 7777777)::DECIMAL(38, 20) AS d38,
	'é,"' || chr(10) || n AS s, 'k' || n % 5 AS few, ('\x00\xFF' || n)::BLOB AS raw, DATE '1960-01-01' + n::INT AS day,
	TIME '00:00:00.000001' + n * INTERVAL 1 SECOND AS clock,
	TIMESTAMP '1969-12-31 22:00:00.5' + n * INTERVAL 1 SECOND AS moment,
	n * INTERVAL '1 month 2 days 0.003 seconds' AS span, md5(n::VARCHAR)::UUID AS id,
	('{"a":[' || n || ']}')::JSON AS doc
	FROM generate_series(0, 17999) AS g(i)`

func openBoth(t *testing.T) (riffle, duck *sql.DB) {
	open := func(open opener) *sql.DB {
		db, err := open(inMemory)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	c := testConfig(t)
	return open(c.openRiffle), open(c.openDuckDB)
}

func checkSame(t *testing.T, got *sql.DB, gotQuery string, want *sql.DB, wantQuery string) {
	t.Helper()
	gotRows, err := answer.Read(t.Context(), got, gotQuery)
	if err != nil {
		t.Fatal(err)
	}
	wantRows, err := answer.Read(t.Context(), want, wantQuery)
	if err != nil {
		t.Fatal(err)
	}
	if err := answer.DiffUnordered(gotRows, wantRows); err != nil || len(wantRows) == 0 {
		t.Errorf("%s: %d rows wanted: %v", gotQuery, len(wantRows), err)
	}
}

func mustExec(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	if err := exec(t.Context(), db, statements...); err != nil {
		t.Fatal(err)
	}
}

func TestDuckDBReadsWhatRiffleWrites(t *testing.T) {
	riffle, duck := openBoth(t)
	mustExec(t, riffle, "CREATE TABLE t AS "+everyType)
	mustExec(t, duck, "CREATE TABLE t AS "+everyType)
	for _, c := range []struct{ name, options string }{
		{"t.parquet", "FORMAT parquet"},
		{"zstd.parquet", "COMPRESSION zstd, ROW_GROUP_SIZE 5000, BLOOM_FILTER (i64, s, id)"},
		{"gzip.parquet", "COMPRESSION gzip"},
		{"lz4.parquet", "COMPRESSION lz4"},
		{"t.csv.gz", "FORMAT csv"},
		{"t.jsonl", "FORMAT json"},
	} {
		path := quote(filepath.Join(t.TempDir(), c.name))
		mustExec(t, riffle, fmt.Sprintf("COPY t TO %s (%s)", path, c.options))
		mustExec(t, duck, "CREATE OR REPLACE TABLE u AS FROM t LIMIT 0", "COPY u FROM "+path)
		want := "t"
		if c.name == "t.jsonl" {
			// DuckDB reads even its own JSON back with long decimals rounded and blobs still escaped.
			own := quote(filepath.Join(t.TempDir(), c.name))
			want = "own"
			mustExec(t, duck, "COPY t TO "+own+" (FORMAT json)", "CREATE TABLE own AS FROM t LIMIT 0", "COPY own FROM "+own)
		}
		checkSame(t, duck, "SELECT count(*), (SELECT count(*) FROM (FROM "+want+" EXCEPT FROM u)) FROM u", duck,
			"SELECT 18000, 0")
		if filepath.Ext(c.name) != ".parquet" {
			continue
		}
		const kinds = "SELECT column_type FROM (DESCRIBE SELECT * EXCLUDE (i128) FROM %s)"
		checkSame(t, duck, fmt.Sprintf(kinds, path), duck, fmt.Sprintf(kinds, "t"))
		// DuckDB relies on the statistics and Bloom filters for these.
		for _, term := range []string{
			"i64 = 0", "few = 'k4'", "d38 < -9e10", "id = md5('17999')::UUID", "n IS NULL", "i8 < 0",
		} {
			checkSame(t, duck, "SELECT i FROM "+path+" WHERE "+term, duck, "SELECT i FROM t WHERE "+term)
		}
	}
	folder := filepath.Join(t.TempDir(), "parts")
	mustExec(t, riffle, "COPY (SELECT i, few || ' /%' AS k, flag FROM t) TO "+quote(folder)+
		" (FORMAT parquet, PARTITION_BY (k))")
	checkSame(t, duck, "SELECT i, k FROM "+quote(filepath.Join(folder, "*", "*.parquet")), duck,
		"SELECT i, few || ' /%' FROM t")
}

func TestRiffleReadsWhatDuckDBWrites(t *testing.T) {
	riffle, duck := openBoth(t)
	mustExec(t, duck, `CREATE TABLE t AS SELECT * EXCLUDE (i128), (n % 256)::UTINYINT AS u8, (n * 3)::USMALLINT AS u16,
		(n * 200000)::UINTEGER AS u32, n::UBIGINT * 1000000000000000 AS u64, (n / 4)::FLOAT AS f32,
		moment::TIMESTAMP_NS AS nanos, moment::TIMESTAMP_MS AS millis FROM (`+everyType+`)`)
	const texts = "SELECT * EXCLUDE (span, doc, id, raw, clock), " +
		"span::VARCHAR, doc::VARCHAR, id::VARCHAR, raw::VARCHAR, clock::VARCHAR FROM "
	for _, options := range []string{
		"COMPRESSION snappy", "COMPRESSION zstd, PARQUET_VERSION v2", "COMPRESSION brotli, ROW_GROUP_SIZE 4096",
		"COMPRESSION lz4",
	} {
		path := quote(filepath.Join(t.TempDir(), "t.parquet"))
		mustExec(t, duck, fmt.Sprintf("COPY t TO %s (%s)", path, options))
		for _, term := range []string{
			"true", "u64 > 9300000000000000000", "u32 = 3000000000", "few = 'k1' AND i8 = -127", "d38 > -1e8",
		} {
			checkSame(t, riffle, texts+path+" WHERE "+term, duck, texts+"t WHERE "+term)
		}
	}
}
