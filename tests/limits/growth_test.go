package limits

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
)

// A shape is a kind of statement that can be written at any size.
type shape struct {
	name    string
	largest int
	// In setup and text, «x|y» stands for as many x as the size, with y between.
	// Within x, # counts from 1 and ^ from 0.
	setup, text string
}

const (
	narrow = "CREATE TABLE t (a INTEGER, s TEXT); INSERT INTO t VALUES (1, 'x'), (2, 'y')"
	wide   = "CREATE TABLE t («c# INTEGER|,»); INSERT INTO t VALUES («#|,»), («^|,»)"
)

var shapes = []shape{
	{"columns/create", 10_000, "", "CREATE OR REPLACE TABLE t («c# INTEGER DEFAULT #|,»)"},
	{"columns/insert", 10_000, wide, "INSERT INTO t («c#|,») VALUES («?|,»)"},
	{"columns/copy", 10_000, wide, "CREATE OR REPLACE TABLE u AS FROM t"},
	{"columns/update", 10_000, wide, "UPDATE t SET «c# = c# + 1|,»"},
	{"columns/returning", 10_000, wide, "UPDATE t SET c1 = 0 RETURNING «c#|,»"},
	{"columns/star", 10_000, wide, "FROM t"},
	{"columns/exclude", 10_000, wide, "SELECT 1, * EXCLUDE («c#|,») FROM t"},
	{"columns/replace", 10_000, wide, "SELECT * REPLACE («-c# AS c#|,») FROM t"},
	{"columns/select", 10_000, wide, "SELECT «t.c# + 1|,» FROM t"},
	{"columns/aliases", 10_000, narrow, "SELECT «a + # AS x#|,», «x#|,» FROM t"},
	{"columns/where", 10_000, wide, "SELECT 1 FROM t WHERE «c# >= 0| AND »"},
	{"columns/order", 10_000, wide, "FROM t ORDER BY «c#|,»"},
	{"columns/order-computed", 10_000, wide, "SELECT 1 FROM t ORDER BY «-c#|,»"},
	{"columns/order-union", 10_000, wide, "FROM t UNION ALL FROM t ORDER BY «c#|,»"},
	{"columns/group", 10_000, wide, "SELECT «c#|,» FROM t GROUP BY «c#|,»"},
	{"columns/aggregates", 10_000, wide, "SELECT «sum(c#)|,» FROM t"},
	{"columns/filtered-counts", 10_000, narrow, "SELECT «count(*) FILTER (a = #)|,» FROM t"},
	{"columns/windows", 10_000, wide, "SELECT «sum(c#) OVER ()|,» FROM t"},
	{"columns/distinct", 10_000, wide, "SELECT DISTINCT * FROM t"},
	{"columns/except", 10_000, wide, "FROM t EXCEPT FROM t"},
	{"columns/join", 10_000, wide, "FROM t JOIN t u USING (c1)"},
	{"columns/natural-join", 10_000, wide, "FROM t NATURAL JOIN t u"},
	{"columns/by-name", 10_000, wide, "FROM t UNION ALL BY NAME FROM t"},
	{"terms/sum", 9000, narrow, "SELECT «a|+» FROM t"},
	{"terms/sum-constants", 9000, "", "SELECT «#|+»"},
	{"terms/sum-where", 9000, narrow, "FROM t WHERE «a|+» > 0"},
	{"terms/sum-grouped", 9000, narrow, "SELECT «a|+» FROM t GROUP BY a"},
	{"terms/concat", 9000, narrow, "SELECT «s| || » FROM t"},
	{"terms/and", 9000, narrow, "FROM t WHERE «a != -#| AND »"},
	{"terms/or", 9000, narrow, "FROM t WHERE «(a = # AND s = 'x#')| OR »"},
	{"terms/in", 100_000, narrow, "FROM t WHERE a IN («#|,»)"},
	{"terms/in-rows", 10_000, narrow, "FROM t WHERE (a, s) IN («(#, 'x#')|,»)"},
	{"terms/row-order", 1000, narrow, "FROM t WHERE («a|,») < («#|,»)"},
	{"terms/coalesce", 10_000, narrow, "SELECT coalesce(«nullif(a, #)|,») FROM t"},
	{"case-arms", 10_000, narrow, "SELECT CASE a «WHEN -# THEN 'x#'| » END FROM t"},
	{"branches/union-all", 9000, narrow, "«SELECT a + # FROM t| UNION ALL »"},
	{"branches/union", 9000, "", "«SELECT #| UNION »"},
	{"branches/except", 900, "", "«SELECT #| EXCEPT »"},
	{"ctes/chained", 450, narrow, "WITH c0 AS (FROM t), «c# AS (SELECT a + 1 AS a FROM c^)|,» SELECT count(*) FROM c§"},
	{"ctes/united", 1000, narrow, "WITH «c# AS (SELECT a + # FROM t)|,» «FROM c#| UNION ALL »"},
	{"subqueries/nested", 900, narrow, "«SELECT a + 1 AS a FROM (|» FROM t «)|»"},
	{"subqueries/scalar", 1000, narrow, "SELECT «(SELECT max(a) + # FROM t)|,»"},
	{"subqueries/correlated", 1000, narrow, "SELECT «(SELECT max(a) FROM t WHERE a = u.a + #)|,» FROM t u"},
	{"joins", 900, narrow, "SELECT count(*) FROM t t0 «JOIN t t# ON t#.a = t^.a| »"},
	{"rows", 100_000, narrow, "INSERT INTO t VALUES «(#, 'x#')|,»"},
	{"parameters/rows", 100_000, narrow, "INSERT INTO t (a) VALUES «(?)|,»"},
	{"parameters/in", 100_000, narrow, "FROM t WHERE a IN («?|,»)"},
	{"parameters/named", 100_000, narrow, "FROM t WHERE a IN («:p#|,»)"},
	{"statements/plain", 20_000, narrow, "BEGIN; «INSERT INTO t VALUES (#, 'x');|» COMMIT"},
	{"statements/parameters", 20_000, "", "«SELECT ?;|»"},
	{"statements/numbered", 20_000, "", "«SELECT $#;|»"},
	{"literal", 1_000_000, narrow, "INSERT INTO t VALUES (1, '«it''s #|»')"},
}

// expand writes out a template at a size, for which § stands.
func expand(template string, size int) string {
	var text strings.Builder
	for rest := strings.ReplaceAll(template, "§", fmt.Sprint(size)); rest != ""; {
		var before, list string
		before, rest, _ = strings.Cut(rest, "«")
		list, rest, _ = strings.Cut(rest, "»")
		text.WriteString(before)
		item, separator, _ := strings.Cut(list, "|")
		for i := 0; i < size && list != ""; i++ {
			if i > 0 {
				text.WriteString(separator)
			}
			text.WriteString(strings.ReplaceAll(strings.ReplaceAll(item, "#", fmt.Sprint(i+1)), "^", fmt.Sprint(i)))
		}
	}
	return text.String()
}

// prepare returns a function that parses, plans and runs the statement.
func (s shape) prepare(tb testing.TB, size int) (run func()) {
	db, text := open(tb), expand(s.text, size)
	if _, err := db.Exec(expand(s.setup, size)); err != nil {
		tb.Fatal(err)
	}
	var args []any
	for i := 1; i <= size; i++ {
		if strings.Contains(s.text, ":p") {
			args = append(args, sql.Named(fmt.Sprint("p", i), i))
		} else if strings.ContainsAny(s.text, "?$") {
			args = append(args, i)
		}
	}
	return func() {
		text += " " // A new text has no cached plan.
		if _, err := db.Exec(text, args...); err != nil {
			tb.Fatal(err)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for _, s := range shapes {
		for _, size := range []int{s.largest / 10, s.largest} {
			b.Run(fmt.Sprint(s.name, "/n=", size), func(b *testing.B) {
				for run := s.prepare(b, size); b.Loop(); {
					run()
				}
			})
		}
	}
}
