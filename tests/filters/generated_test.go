package filters

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var (
	queryCount = flag.Int("queries", 600, "how many join queries to generate")
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first database")
)

// Every table and every generated relation has these columns, so any may feed any other.
var columns = []string{"id", "k", "s", "d", "m"}

// rowsSQL makes the rows from one id to another. Keys are skewed, clustered or NULL in places.
func rowsSQL(r *rand.Rand, from, to, stride int) string {
	k := pick(r, "i * 7919 % 500", "i // 20 % 500", "i * i % 499", "CASE WHEN i % 9 > 0 THEN i % 6 ELSE i % 500 END")
	return fmt.Sprintf(`SELECT i, CASE WHEN i %% 37 > 0 AND i // 2048 <> %d THEN %s END,
		CASE WHEN i %% 41 = 0 THEN NULL WHEN i %% 53 = 0 THEN '' ELSE 'a rather long shared prefix/' || (i * %d %% 400) END,
		CASE i %% 61 WHEN 0 THEN 'NaN'::DOUBLE WHEN 1 THEN '-0.0'::DOUBLE WHEN 2 THEN NULL ELSE i * 13 %% 900 / 2 END,
		(i * 11 %% 1200 / 4)::DECIMAL(9, 2) FROM generate_series(%d, %d, %d) AS g(i)`,
		1+r.IntN(4), k, 1+2*r.IntN(9), from, to, stride)
}

func schemaSQL(r *rand.Rand) string {
	var statements []string
	add := func(name, key string, inserts ...string) {
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s (id BIGINT %s, k BIGINT, s VARCHAR, d DOUBLE, m DECIMAL(9, 2))", name, key))
		for _, rows := range inserts {
			statements = append(statements, "INSERT INTO "+name+" "+rows)
		}
	}
	add("big", pick(r, "", "PRIMARY KEY"), rowsSQL(r, 1, 4500, 1), rowsSQL(r, 4501, 4600, 1))
	add("huge", "", rowsSQL(r, 1, 140_000, 1))
	add("mid", "", rowsSQL(r, r.IntN(2000), 6000, 47+r.IntN(40)))
	add("small", "", rowsSQL(r, r.IntN(100), 700, 12+r.IntN(30)))
	add("tiny", "", rowsSQL(r, 37*r.IntN(3), 5000, 1000+r.IntN(500)))
	return strings.Join(statements, ";\n") + pick(r, "", "; VACUUM", "; CREATE INDEX by_k ON big (k); VACUUM")
}

// changesSQL moves keys out of their blocks' bounds, and may leave that uncommitted.
func changesSQL(r *rand.Rand) string {
	statements := pick(r, "", "BEGIN; ")
	for _, table := range []string{"big", "huge", "mid"} {
		statements += fmt.Sprintf(`UPDATE %[1]s SET k = 499 - k, s = NULL, d = -d WHERE id %% %[2]d = 3;
			UPDATE %[1]s SET id = -id, k = NULL WHERE id %% 997 = 5; DELETE FROM %[1]s WHERE id %% %[3]d = 7;
			INSERT INTO %[1]s %[4]s; `, table, 50+r.IntN(500), 20+r.IntN(500), rowsSQL(r, 200_000, 200_020, 1))
	}
	return statements + "SELECT 1"
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// A generator writes one query.
type generator struct {
	*rand.Rand
	ctes []string
}

// relation returns a table or a subquery. One that is not large has some hundred rows at most.
func (g *generator) relation(depth int, large bool) string {
	if depth <= 0 {
		switch {
		case !large:
			return pick(g.Rand, "mid", "small", "small", "tiny")
		case g.IntN(150) == 0:
			return "huge"
		}
		return "big"
	}
	in, all := g.relation(depth-1-g.IntN(2), large), strings.Join(columns, ", ")
	switch g.IntN(14) {
	case 0, 1, 2:
		return fmt.Sprintf("(SELECT * FROM %s WHERE %s)", in, g.predicate())
	case 3:
		return fmt.Sprintf("(SELECT id, %s AS k, s, d, m FROM %s)", pick(g.Rand, "k + 1", "id % 500", "coalesce(k, 3)",
			"abs(k - 250)"), in)
	case 4:
		return fmt.Sprintf("(SELECT max(id) AS id, k, s, min(d) AS d, max(m) AS m FROM %s GROUP BY %s)",
			in, pick(g.Rand, "k, s", "k, s", "ROLLUP (k, s)", "k, ROLLUP (s)"))
	case 5:
		return fmt.Sprintf("(SELECT DISTINCT k AS id, k, s, d, m FROM %s)", in)
	case 6:
		return fmt.Sprintf("(SELECT id + rank() OVER (PARTITION BY %s ORDER BY id) AS id, k, s, d, m FROM %s)",
			pick(g.Rand, "k", "s", "k, s"), in)
	case 7:
		return fmt.Sprintf("(SELECT * FROM %s %s SELECT %s, s, d, m FROM %s)", in,
			pick(g.Rand, "UNION ALL", "UNION ALL", "UNION", "EXCEPT", "INTERSECT"), pick(g.Rand, "id, k", "k, id"),
			g.relation(depth-2, false))
	case 8:
		return fmt.Sprintf("(SELECT * FROM %s ORDER BY %s LIMIT %d OFFSET %d)", in, all, 1+g.IntN(900), g.IntN(3))
	case 9:
		name := fmt.Sprint("c", len(g.ctes))
		g.ctes = append(g.ctes, fmt.Sprintf("%s AS MATERIALIZED (SELECT * FROM %s)", name, in))
		return fmt.Sprintf("(SELECT * FROM %s UNION ALL SELECT * FROM %s)", g.join(name, depth-1), g.join(name, depth-1))
	}
	return g.join(in, depth)
}

func (g *generator) predicate() string {
	n := g.IntN(500)
	return pick(g.Rand, fmt.Sprint("k < ", n), fmt.Sprint("id % 7 = ", n%8), fmt.Sprint("id > ", 10*n), "k IS NULL",
		fmt.Sprintf("s LIKE '%%%d'", n%10), fmt.Sprintf("(d > %d OR k IS NULL)", n), fmt.Sprintf("m BETWEEN %d AND %d",
			n/2, n))
}

// keys returns an expression on a and one on b that can be compared.
func (g *generator) keys() (string, string) {
	pair := pick(g.Rand, "a.k=b.k", "a.k=b.k", "a.k=b.k", "a.id=b.id", "a.id=b.id", "a.id=b.k", "a.s=b.s", "a.d=b.d",
		"a.m=b.m",
		"a.k=b.d", "a.m=b.k", "a.d=b.m", "a.id % 700=b.k", "coalesce(a.k, 6)=b.k", "a.k::VARCHAR=b.k::VARCHAR", "a.k=b.k + 1")
	left, right, _ := strings.Cut(pair, "=")
	return left, right
}

func (g *generator) condition() string {
	equality := func() string {
		left, right := g.keys()
		return left + pick(g.Rand, " = ", " = ", " = ", " IS NOT DISTINCT FROM ") + right
	}
	switch left, right := g.keys(); g.IntN(8) {
	case 0:
		return equality() + " AND " + equality()
	case 1, 2:
		return equality() + " AND " + left + pick(g.Rand, " < ", " <= ", " > ", " >= ", " <> ") + right
	}
	return equality()
}

func (g *generator) join(a string, depth int) string {
	b, on := g.relation(g.IntN(max(1, depth)), false), g.condition()
	if g.IntN(25) == 0 {
		left, right := g.keys()
		b, on = "tiny", pick(g.Rand, on+" OR a.id = b.k", left+pick(g.Rand, " < ", " >= ")+right)
	} else if g.IntN(12) == 0 && a == "big" {
		b, on = "big", "a.id = b.id + "+fmt.Sprint(g.IntN(3))
	}
	a, b = a+" AS a", b+" AS b"
	left, right := g.keys()
	kept, other := "a", b
	if g.IntN(3) == 0 {
		a, b, kept, other, left, right = b, a, "b", a, right, left
	}
	exists, in := fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s)", other, on),
		fmt.Sprintf("%s IN (SELECT %s FROM %s)", left, right, other)
	switch g.IntN(8) {
	case 0, 1:
		return fmt.Sprintf("(SELECT * FROM %s WHERE %s(%s))", a, pick(g.Rand, "", "", "NOT "), pick(g.Rand, exists, in))
	case 2:
		return fmt.Sprintf("(SELECT %s.id + (%s)::BIGINT AS id, k, s, d, m FROM %s)", kept, pick(g.Rand, exists, in), a)
	}
	var items []string
	for _, column := range columns {
		items = append(items, pick(g.Rand, "a.", "a.", "a.", "b.")+column)
	}
	return fmt.Sprintf("(SELECT %s FROM %s %s JOIN %s ON %s)", strings.Join(items, ", "), a,
		pick(g.Rand, "", "", "", "", "LEFT", "RIGHT", "FULL"), b, on)
}

func (g *generator) query() string {
	depth := g.IntN(4)
	from := g.join(g.relation(depth, true), depth)
	query := "SELECT " + pick(g.Rand, "count(*), sum(id), sum(k), count(k), sum(length(s)), count(d), sum(m)",
		"count(*), sum(id), sum(k), min(s), sum(m)", "count(*), sum(id)", "count(*)", pick(g.Rand, "min(k)", "max(id)",
			"max(s)")) + " FROM " + from
	if g.IntN(8) == 0 {
		query = fmt.Sprintf("SELECT k, id FROM %s ORDER BY %s %s %s, k, id LIMIT %d OFFSET %d", from, pick(g.Rand,
			columns...),
			pick(g.Rand, "ASC", "DESC"), pick(g.Rand, "", "NULLS FIRST"), 1+g.IntN(5), g.IntN(3))
	}
	if len(g.ctes) > 0 {
		query = "WITH " + strings.Join(g.ctes, ", ") + " " + query
	}
	return query
}

// TestGeneratedJoins compares each query's answer without filters, on one worker,
// with its answers with filters and with one kind forced.
func TestGeneratedJoins(t *testing.T) {
	count := *queryCount
	if testing.Short() {
		count /= 6
	}
	perDatabase := min(count, 2000)
	for seed := *firstSeed; count > 0 && !t.Failed(); seed, count = seed+1, count-perDatabase {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 6))
			s := open(t, schemaSQL(r))
			pruning := 0
			for i := range perDatabase {
				if i == perDatabase/2 {
					s.exec(changesSQL(r))
				}
				if s.checkModes(r, (&generator{Rand: r}).query()) {
					pruning++
				}
			}
			if pruning < perDatabase/3 {
				t.Errorf("filters pruned rows in only %d of %d queries", pruning, perDatabase)
			}
		})
	}
}

// checkModes reports whether any filter pruned a row.
func (s session) checkModes(r *rand.Rand, query string) bool {
	s.exec("SET dynamicFilter.enabled = false; SET threads = 1")
	want := s.answer(query)
	for _, force := range []string{"auto", pick(r, "bounds", "in_list", "bitmap", "bloom")} {
		settings := fmt.Sprintf("SET dynamicFilter.enabled = true; SET dynamicFilter.force = '%s'; SET threads = %d; "+
			"SET dynamicFilter.sampleRows = %d", force, pick(r, 1, 3), pick(r, 1, 2000, 65536))
		s.exec(settings)
		if got, err := render(s.conn.QueryContext(context.Background(), query)); got != want {
			s.t.Fatalf("%s;\n%s\ngives %s(error %v), and without filters %s", settings, query, got, err, want)
		}
	}
	return s.answer("SELECT sum(dynamic_filter_rows_pruned) > 0 FROM dynamic_filters()") == "true\n"
}
