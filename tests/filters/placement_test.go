package filters

import (
	"strings"
	"testing"
)

func TestFiltersPruneWhereverTheyArePlaced(t *testing.T) {
	s := open(t, star+"; CREATE TABLE twin AS FROM fact; CREATE VIEW totals AS SELECT k, sum(qty) AS n FROM fact GROUP BY k")
	const onFew = ") t JOIN few ON t.k = few.id"
	for name, c := range map[string]struct{ from, tables string }{
		"grouping":      {"(SELECT k, median(qty) AS n FROM fact GROUP BY k" + onFew, "fact"},
		"grouping sets": {"(SELECT k, sum(qty) AS n FROM fact GROUP BY k, ROLLUP (shop)" + onFew, "fact"},
		"window":        {"(SELECT k, sum(qty) OVER (PARTITION BY k) AS n FROM fact" + onFew, "fact"},
		"distinct":      {"(SELECT DISTINCT k, qty AS n FROM fact" + onFew, "fact"},
		"union":         {"(SELECT k, qty AS n FROM fact UNION SELECT k, shop FROM twin" + onFew, "fact twin"},
		"except":        {"(SELECT k, qty AS n FROM fact EXCEPT SELECT k, shop FROM twin" + onFew, "fact twin"},
		"view":          {"(FROM totals" + onFew, "fact"},
		"outer join": {"(SELECT k, sum(n) OVER (PARTITION BY k) AS n FROM fact " +
			"LEFT JOIN (SELECT k, median(qty) AS n FROM twin GROUP BY k) USING (k)" + onFew, "fact twin"},
		"shared CTE": {"(WITH c AS MATERIALIZED (FROM fact) SELECT k, qty AS n FROM c UNION ALL SELECT k, shop FROM c" +
			onFew, "c"},
	} {
		s.compare("SELECT count(*), sum(n), sum(bucket) FROM "+c.from, "")
		for table := range strings.FieldsSeq(c.tables) {
			if f := s.figures(table); f.pruned < factRows*9/10 {
				t.Errorf("%s: on %s, %+v", name, table, f)
			}
		}
	}
}

func TestTransferShrinksABuildSide(t *testing.T) {
	s := open(t, star+"; CREATE TABLE twin AS FROM fact")
	const query = `SELECT count(*), sum(n) FROM (SELECT k FROM fact JOIN dim ON k = dim.id AND bucket < 30
		AND fact.shop <> dim.shop ORDER BY 1) LEFT JOIN (SELECT k, median(qty) AS n FROM twin GROUP BY k) USING (k)`
	f := s.compare(query, "twin")
	if plan := s.answer("EXPLAIN " + query); f.pruned < factRows/2 || !strings.Contains(plan, "Transfer") {
		t.Errorf("%+v in\n%s", f, plan)
	}
}

func TestFiltersPruneInUpdateAndDelete(t *testing.T) {
	s := open(t, star)
	for _, statement := range []string{
		"UPDATE fact SET qty = -1 FROM few WHERE k = few.id",
		"DELETE FROM fact USING few WHERE k = few.id",
	} {
		s.exec(statement)
		if f := s.figures("fact"); f.pruned < factRows*9/10 {
			t.Errorf("%s: %+v", statement, f)
		}
	}
	if got := s.answer("SELECT count(*) FROM fact"); got != "594000\n" {
		t.Errorf("%s rows are left, want 594000", got)
	}
}

func TestEachRoundOfARecursionHasItsOwnFilters(t *testing.T) {
	s := open(t, star)
	for _, step := range []string{
		"SELECT fact.id FROM fact JOIN r ON fact.id = r.id + 5000",
		"(SELECT fact.id FROM fact JOIN r ON fact.id >= r.id + 5000 ORDER BY 1 LIMIT 1)",
		"SELECT min(fact.id) FROM fact JOIN r ON fact.id >= r.id + 5000",
	} {
		query := "WITH RECURSIVE r(id) AS (SELECT 575000 UNION SELECT * FROM (" + step + ")) SELECT count(id) FROM r"
		if f := s.compare(query, "fact"); f.skipped == 0 || s.answer(query) != "6\n" {
			t.Errorf("%s: %s rows, %+v", step, s.answer(query), f)
		}
	}
}
