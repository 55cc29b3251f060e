package optimize

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A generator writes queries in which every relation has the integer columns a, b and c.
type generator struct {
	*rand.Rand
	aliases int
	ctes    []string
}

const randomTables = 4

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) column(scope []string) string {
	return g.pick(scope...) + "." + g.pick("a", "b", "c")
}

// fill replaces each X by a column of left, each Y by one of right, and each N by a number.
func (g *generator) fill(pattern string, left, right []string) string {
	var text strings.Builder
	for _, r := range pattern {
		switch r {
		case 'X':
			text.WriteString(g.column(left))
		case 'Y':
			text.WriteString(g.column(right))
		case 'N':
			fmt.Fprint(&text, g.IntN(6))
		default:
			text.WriteRune(r)
		}
	}
	return text.String()
}

func (g *generator) value(scope []string) string {
	return g.fill(g.pick("X", "X", "X", "X", "X", "X + 1", "coalesce(X, N)", "N",
		"case when X > N then X end"), scope, nil)
}

func (g *generator) link(left, right []string) string {
	return g.fill(g.pick("X = Y", "X = Y", "X = Y", "X = Y", "X = Y and X = Y", "X is not distinct from Y", "X < Y",
		"X = Y and X <> Y", "X = Y and Y < N", "X = Y and X > N", "X + 1 = Y", "coalesce(X, N) = Y", "X = Y or X = Y",
		"X = Y and (X = N and Y < N or X > N and Y = N)", "X = cast(Y as tinyint)"), left, right)
}

func (g *generator) term(scope []string, depth int) string {
	if depth > 0 && g.IntN(3) == 0 {
		from, inner := g.relation(depth - 1)
		link, value := g.link(scope, []string{inner}), g.column([]string{inner})
		return g.fill(g.pick("", "", "not ", "X = N or "), scope, nil) + g.pick(
			"exists (select 1 from "+from+" where "+link+")",
			g.column(scope)+" in (select "+value+" from "+from+")",
			g.column(scope)+" <= (select max("+value+") from "+from+g.pick("", " where "+link)+")")
	}
	return g.fill(g.pick("X = N", "X > N", "X <= N", "X <> N", "X in (N, N, N)", "X is null", "X is not null", "X = X",
		"X = N or X = N", "coalesce(X, N) < N", "not (X > N and X < N)", "cast(X as tinyint) < N"), scope, nil)
}

// relation returns an item of FROM, and its alias.
func (g *generator) relation(depth int) (from, alias string) {
	from = fmt.Sprintf("t%d", g.IntN(randomTables))
	if len(g.ctes) > 0 && g.IntN(2) == 0 {
		from = g.pick(g.ctes...)
	} else if depth > 0 && g.IntN(5) < 2 {
		from = "(" + g.query(depth-1) + ")"
	}
	g.aliases++
	alias = fmt.Sprintf("r%d", g.aliases)
	return from + " as " + alias + "(a, b, c)", alias
}

func (g *generator) fromAndWhere(depth int) (text string, scope []string) {
	from, alias := g.relation(depth)
	text, scope = " from "+from, []string{alias}
	for range g.IntN(2 + depth) {
		from, alias = g.relation(depth)
		kind := g.pick("inner", "inner", "inner", "inner", "left", "left", "right", "full", "semi", "anti")
		text += " " + kind + " join " + from + " on " + g.link(scope, []string{alias})
		if kind != "semi" && kind != "anti" {
			scope = append(scope, alias)
		}
	}
	for i := range g.IntN(3) {
		text += []string{" where (", " and ("}[i] + g.term(scope, depth) + ")"
	}
	return text, scope
}

func (g *generator) query(depth int) string {
	rest, scope := g.fromAndWhere(depth)
	a, b := g.column(scope), g.column(scope)
	aggregate := func() string {
		return g.fill(g.pick("count(*)", "count(X)", "cast(sum(X) as bigint)", "min(X)", "max(X)", "count(distinct X)",
			"cast(avg(X) * 4 as bigint)", "count(*) filter (where X > N)",
			"cast(sum(case when X > N then X else N end) as bigint)",
		), scope, nil)
	}
	plain := "select " + g.value(scope) + ", " + g.value(scope) + ", " + g.value(scope) + rest
	switch g.IntN(14) {
	case 0, 1:
		return "select " + a + ", " + aggregate() + ", " + aggregate() + rest + " group by 1"
	case 2:
		return "select " + a + ", " + b + ", " + aggregate() + rest + " group by " +
			g.pick(a+", "+b, a+", rollup ("+b+")", "rollup ("+a+", "+b+")")
	case 3:
		return "select " + aggregate() + ", 1, " + g.pick("2", aggregate()) + rest
	case 4:
		return "select " + a + ", " + b + g.fill(", count(*) over (partition by X)", scope, nil) + rest
	case 9:
		return "select " + a + ", " + b + ", rank() over (partition by " + a + " order by " + b + ") as n" + rest +
			" qualify n " + g.pick("< 3", "= 1", "> 1")
	case 5:
		return "select distinct" + strings.TrimPrefix(plain, "select")
	case 6:
		return plain + " order by 1" + g.pick("", " desc", " nulls first") + ", 2, 3 limit " +
			g.pick("1", "5", "4 offset 2")
	case 7:
		return "select " + a + ", 1, 2" + rest + " order by 1" + g.pick("", " desc", " desc nulls first") + " limit 3"
	case 8:
		return plain + g.pick(" union all ", " union ", " except ", " intersect ") +
			"(" + g.query(max(depth-1, 0)) + ")"
	}
	return plain
}

func (g *generator) statement() string {
	g.ctes = nil
	if g.IntN(4) > 0 {
		return g.query(1 + g.IntN(2))
	}
	with := "with shared(a, b, c) as (" + g.query(1) + ") "
	g.ctes = []string{"shared"}
	if g.IntN(3) == 0 {
		return with + "select x.b, y.b, y.c from shared x join shared y on " + g.link([]string{"x"}, []string{"y"}) +
			" where x.a = 1 and y.a = 2"
	}
	return with + g.query(1)
}
