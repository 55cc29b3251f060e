package driver_test

import (
	"database/sql"
	"testing"

	riffle "github.com/riffledb/riffle/driver"
)

// starSchema has one key in a hundred in dim's bucket 7, and a NULL in each key column.
func starSchema(t *testing.T) *sql.Conn {
	c := connect(t, open(t, ":memory:?threads=2"))
	exec(t, c, `
		CREATE TABLE dim AS SELECT nullif(i, 107) AS id, 'c' || i AS code, i % 100 AS bucket FROM range(10000) r(i);
		CREATE TABLE fact AS SELECT nullif(k, 5) AS k, 'c' || k AS code, i AS v
			FROM (SELECT i, i * 7919 % 10000 AS k FROM range(400000) r(i))`)
	return c
}

const prunedFromFact = "SELECT coalesce(sum(dynamic_filter_rows_pruned), 0) > 0 FROM dynamic_filters() WHERE target = 'fact'"

func TestFiltersPruneWhereEligible(t *testing.T) {
	c := starSchema(t)
	const few = "(FROM dim WHERE bucket = 7) d"
	for _, join := range []struct{ name, from, rows, prunes string }{
		{"inner", "fact f JOIN " + few + " ON f.k = d.id", "3960", "true"},
		{"string key", "fact f JOIN " + few + " ON f.code = d.code", "4000", "true"},
		{"composite key", "fact f JOIN " + few + " ON f.k = d.id AND f.code = d.code", "3960", "true"},
		{"NULL-safe key", "fact f JOIN " + few + " ON f.k IS NOT DISTINCT FROM d.id", "4000", "true"},
		{"outer, build side kept", few + " LEFT JOIN fact f ON f.k = d.id", "3961", "true"},
		{"semi", "fact WHERE k IN (SELECT id FROM " + few + ")", "3960", "true"},
		{"semi, build side kept", few + " WHERE id IN (SELECT k FROM fact)", "99", "true"},
		{"anti, build side kept", few + " WHERE NOT EXISTS (FROM fact WHERE k = id)", "1", "true"},
		{"mark, build side kept", few + " WHERE code = 'c107' OR EXISTS (FROM fact WHERE k = id)", "100", "true"},
		{"outer, probe side kept", "fact f LEFT JOIN " + few + " ON f.k = d.id", "400000", "false"},
		{"full", "fact f FULL JOIN " + few + " ON f.k = d.id", "400001", "false"},
		{"NOT IN", "fact WHERE k NOT IN (SELECT id FROM " + few + " WHERE id IS NOT NULL)", "396000", "false"},
	} {
		t.Run(join.name, func(t *testing.T) {
			for _, enabled := range []string{"true", "false"} {
				exec(t, c, "SET dynamicFilter.enabled = "+enabled)
				expect(t, c, join.rows, "SELECT count(*) FROM "+join.from)
				if enabled == "true" {
					expect(t, c, join.prunes, prunedFromFact)
				} else {
					expect(t, c, "false", prunedFromFact)
				}
			}
		})
	}
}

const joinOnBuckets = "SELECT count(*) FROM fact f JOIN dim d ON f.k = d.id WHERE d.bucket < ?"

func TestEmptyBuildReadsNoProbeBlock(t *testing.T) {
	c := starSchema(t)
	expect(t, c, "0", joinOnBuckets, 0)
	expect(t, c, "empty 400000 0",
		"SELECT kind, dynamic_filter_rows_pruned, rows_tested FROM dynamic_filters() WHERE target = 'fact'")
}

func TestGateRefusesAFilterThatKeepsAll(t *testing.T) {
	c := starSchema(t)
	expect(t, c, "400000", "SELECT count(d.bucket) FROM fact f JOIN dim d ON f.code = d.code")
	expect(t, c, "false gate 0", "SELECT engaged, reason, rows_tested FROM dynamic_filters() WHERE target = 'fact'")
}

func TestGuardStopsAFilterThatMisledTheGate(t *testing.T) {
	c := starSchema(t)
	// Nearly every row has one of the few wanted keys, though the column has many others.
	exec(t, c, "UPDATE fact SET k = v % 50 * 100 + 1000 WHERE v % 50 <> 0; VACUUM; SET dynamicFilter.sampleRows = 4096")
	expect(t, c, "392000", "SELECT count(d.code) FROM fact f JOIN dim d ON f.k = d.id WHERE d.bucket = 0 AND v % 50 + 0 * d.id > 0")
	expect(t, c, "false guard true",
		"SELECT engaged, reason, rows_tested BETWEEN 1 AND 200000 FROM dynamic_filters() WHERE target = 'fact'")
}

func TestPreparedStatementObeysTheFilterSetting(t *testing.T) {
	c := starSchema(t)
	stmt, err := c.PrepareContext(t.Context(), joinOnBuckets)
	must(t, err)
	for _, enabled := range []string{"true", "false", "true"} {
		exec(t, c, "SET dynamicFilter.enabled = "+enabled)
		var count int
		if must(t, stmt.QueryRow(1).Scan(&count)); count != 4000 {
			t.Errorf("got %d rows, want 4000", count)
		}
		// Reading the metrics does not replace them.
		expect(t, c, enabled, prunedFromFact)
		expect(t, c, enabled, prunedFromFact)
	}
}

func TestVerifyFindsADifference(t *testing.T) {
	db := open(t, ":memory:?dynamicFilter.verify=true")
	// A function that breaks its promise stands in for a faulty filter.
	calls := 0
	must(t, riffle.RegisterFunc(db, riffle.Func{Name: "drift", Deterministic: true, Impl: func(int) float64 {
		calls++
		return float64(calls)
	}}))
	expect(t, db, "4950", "SELECT sum(a.i) FROM range(100) a(i) JOIN range(1000) b(i) USING (i)")
	expectFailure(t, db, riffle.CodeInternal, "SELECT drift(i) FROM range(100) r(i)")
}
