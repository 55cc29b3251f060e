package generate

import "fmt"

// positional has the window functions that need a total order.
var positional = []string{
	"{lag|lead}({=})", "{lag|lead}({=}, {0|1|2|5})", "{lag|lead}({=}, 2, {=})", "{lag|lead}({=} IGNORE NULLS)",
}

// picking has those that also read the frame.
var picking = []string{"{first|last}_value({=}{| IGNORE NULLS})", "nth_value({=}, {1|2|3}{| IGNORE NULLS})"}

func (g *Generator) window(s scope, k kind) *Node {
	partition := lit("")
	if g.chance(60) {
		partition = fill("PARTITION BY % ", g.expr(s.plain(), g.someKind(s), 1)).optional()
	}
	over := func(call, order *Node, frame string) *Node {
		return fill("% OVER (%ORDER BY %%)", call, partition, order, lit(frame).optional()).or(g.leaf(s, k))
	}
	total, numbers := len(s.key) > 0, ofKind(s.columns, pick(g, []kind{integer, integer, decimal, double}))
	switch {
	case k == integer && g.chance(25):
		return over(lit(pick(g, split("rank()|dense_rank()"))), g.sortKey(s), "")
	case k == inexact && g.chance(30):
		return over(lit(pick(g, split("percent_rank()|cume_dist()"))), g.sortKey(s), "")
	case total && k == integer && g.chance(25):
		return over(lit(pick(g, split("row_number()|row_number()|ntile(3)"))), g.totalOrder(s), "")
	case total && k != inexact && g.chance(20):
		return over(g.call(pick(g, positional), s, k), g.totalOrder(s), "")
	case total && k != inexact && g.chance(20):
		return over(g.call(pick(g, picking), s, k), g.totalOrder(s), g.frame("ROWS", true))
	case total && g.chance(35):
		return over(g.aggregate(s, k), g.totalOrder(s), g.frame("ROWS", true))
	case len(numbers) > 0 && g.chance(30):
		return over(g.aggregate(s, k), g.sortKey(scope{columns: numbers}), g.frame("RANGE", true))
	case g.chance(25):
		return over(g.aggregate(s, k), g.sortKey(s), g.frame("GROUPS", true))
	case g.chance(50):
		return over(g.aggregate(s, k), g.sortKey(s), g.frame("RANGE", false))
	}
	return fill("% OVER (%)", g.aggregate(s, k), partition).or(g.leaf(s, k))
}

func (g *Generator) frame(unit string, offsets bool) string {
	bounds := split("UNBOUNDED PRECEDING|CURRENT ROW|UNBOUNDED FOLLOWING")
	if offsets {
		bounds = split("UNBOUNDED PRECEDING|3 PRECEDING|1 PRECEDING|CURRENT ROW|" +
			"1 FOLLOWING|2 FOLLOWING|UNBOUNDED FOLLOWING")
	}
	start := g.random.IntN(len(bounds) - 1)
	exclude := pick(g, split("||||| EXCLUDE CURRENT ROW| EXCLUDE GROUP| EXCLUDE TIES"))
	return fmt.Sprintf(" %s BETWEEN %s AND %s%s", unit, bounds[start], pick(g, bounds[max(start, 1):]), exclude)
}
