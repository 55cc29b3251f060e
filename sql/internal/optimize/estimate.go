package optimize

import (
	"math"
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/types"
)

// unknownRows stands for the size of a source that cannot tell its own.
const unknownRows = 1000

// estimateRows fills in the estimate of every node.
func (o *optimizer) estimateRows() { o.estimateTree(o.query.Root) }

func (o *optimizer) estimateTree(root plan.Node) {
	plan.Walk(root, func(n plan.Node) bool {
		n.Info().Rows = o.profileOf(n).rows
		return true
	})
}

// profileOf estimates n once. Callers clone the result before they change it.
func (o *optimizer) profileOf(n plan.Node) *profile {
	p := o.profiles[n]
	if p == nil {
		p = o.estimate(n)
		o.remember(n, p)
	}
	return p
}

func (o *optimizer) remember(n plan.Node, p *profile) {
	if o.profiles == nil {
		o.profiles = map[plan.Node]*profile{}
	}
	p.rows = min(p.rows, maxRows)
	o.profiles[n] = p
}

// maxRows keeps the products of estimates finite.
const maxRows = 1e30

func (o *optimizer) estimate(n plan.Node) *profile {
	switch n := n.(type) {
	case *plan.Scan:
		return o.estimateScan(n)
	case *plan.Values:
		return guessed(n.Columns, float64(len(n.Rows)))
	case *plan.Series:
		return o.estimateSeries(n)
	case *plan.Filter:
		p := o.profileOf(n.Input).clone()
		p.cost += p.rows * exprCost(n.Where...)
		o.restrict(p, n.Where)
		return p
	case *plan.Project:
		return o.estimateItems(o.profileOf(n.Input), n.Items)
	case *plan.Sort:
		p := o.profileOf(n.Input).clone()
		p.cost += p.rows * sortCost
		return p
	case *plan.Limit:
		return o.estimateLimit(n)
	case *plan.Aggregate:
		return o.estimateAggregate(n)
	case *plan.Window:
		return o.estimateWindow(n)
	case *plan.Join:
		return o.estimateJoin(n)
	case *plan.Union:
		return o.estimateUnion(n)
	case *plan.With:
		o.define(n.CTE, o.profileOf(n.Definition))
		p := o.profileOf(n.Input).clone()
		p.cost += o.profileOf(n.Definition).cost
		return p
	case *plan.CTEScan:
		return o.estimateReader(n)
	case *plan.Recursive:
		const rounds = 10
		seed := o.profileOf(n.Seed)
		o.define(n.CTE, guessed(n.CTE.Columns, seed.rows))
		step := o.profileOf(n.Step)
		p := guessed(n.CTE.Columns, seed.rows+rounds*step.rows)
		p.cost = seed.cost + rounds*step.cost
		return p
	}
	return o.profileOf(n.(*plan.Transfer).Input)
}

func (o *optimizer) define(cte *plan.CTE, p *profile) {
	if o.definitions == nil {
		o.definitions = map[*plan.CTE]*profile{}
	}
	o.definitions[cte] = p
}

func guessed(columns []plan.Column, rows float64) *profile {
	p := &profile{rows: rows, cost: rows, columns: make([]spread, len(columns))}
	for i, c := range columns {
		p.columns[i] = guess(c.ID, rows)
	}
	return p
}

// tableProfile describes all the rows that n reads, before its terms.
func (o *optimizer) tableProfile(n *plan.Scan) *profile {
	rows, stats := float64(unknownRows), func(int) vexec.FieldStats { return vexec.FieldStats{} }
	if n.External != nil {
		rows, stats = float64(max(n.External.Rows(), 1)), n.External.Stats
	} else if o.Statistics != nil {
		if s := o.Statistics(n.Table); s != nil {
			rows = float64(max(s.Rows, 1))
			if len(s.Columns) == len(n.Table.Columns) {
				stats = func(field int) vexec.FieldStats { return s.Columns[field] }
			}
		}
	}
	p := guessed(n.Columns, rows)
	for i, field := range n.Fields {
		if field != plan.RowIDField {
			p.columns[i].learn(stats(field), n.Columns[i].Type, rows)
		}
	}
	return p
}

func (s *spread) learn(stats vexec.FieldStats, t types.Type, rows float64) {
	low, hasLow := measure(stats.Min)
	high, hasHigh := measure(stats.Max)
	s.low, s.high, s.bounded = low, high, hasLow && hasHigh
	s.nulls = min(float64(stats.Nulls)/rows, 1)
	switch {
	case stats.Distinct > 0:
		s.distinct = min(float64(stats.Distinct), rows)
	case t.Physical() == types.PhysicalString:
		s.distinct = math.Sqrt(rows)
	}
	if s.bounded && (t.IsInteger() || t == types.Date || t == types.Boolean) {
		s.distinct = max(min(s.distinct, high-low+1), 1)
	}
	s.domain = s.distinct
}

func (o *optimizer) estimateScan(n *plan.Scan) *profile {
	p := o.tableProfile(n)
	p.cost = 0
	for i, term := range n.Where {
		p.cost += p.rows * exprCost(term)
		o.restrict(p, n.Where[i:i+1])
	}
	p.cost += p.rows * widthOf(n.Columns) * fetchCost
	return p
}

func (o *optimizer) estimateSeries(n *plan.Series) *profile {
	start, hasStart := o.measureOf(n.Start)
	stop, hasStop := o.measureOf(n.Stop)
	step, hasStep := 1.0, true
	if n.Step != nil {
		step, hasStep = o.measureOf(n.Step)
	}
	if !hasStart || !hasStop || !hasStep || step == 0 {
		return guessed(n.Output(), unknownRows)
	}
	p := guessed(n.Output(), max((stop-start)/step+1, 1))
	s := &p.columns[0]
	s.low, s.high, s.bounded = min(start, stop), max(start, stop), true
	return p
}

func (o *optimizer) estimateItems(input *profile, items []plan.Assignment) *profile {
	p := &profile{rows: input.rows, cost: input.cost, columns: make([]spread, len(items))}
	for i, item := range items {
		p.columns[i] = o.spreadOf(input, item.Expr)
		p.columns[i].id = item.ID
		if computes(item) {
			p.cost += p.rows * exprCost(item.Expr)
		}
	}
	return p
}

// rowsWanted returns how many rows a limit takes from its input, those that it skips included.
func (o *optimizer) rowsWanted(n *plan.Limit) float64 {
	if n.Count == nil {
		return math.Inf(1)
	}
	count, known := o.measureOf(n.Count)
	if !known {
		count = 100
	}
	if n.Offset != nil {
		offset, _ := o.measureOf(n.Offset)
		count += offset
	}
	return max(count, 0)
}

func (o *optimizer) estimateLimit(n *plan.Limit) *profile {
	p := o.profileOf(n.Input).clone()
	if wanted := o.rowsWanted(n); wanted < p.rows {
		p.thin(wanted / p.rows)
	}
	return p
}

func (o *optimizer) estimateAggregate(n *plan.Aggregate) *profile {
	input := o.profileOf(n.Input)
	p := o.estimateItems(input, n.Keys)
	p.rows = groupsOf(p.columns, input.rows)
	if len(n.Keys) > 1 {
		// Keys are seldom independent, and people group in order to get fewer rows.
		p.rows = min(p.rows, max(input.rows/3, 1))
		for i := range p.columns {
			p.columns[i].distinct = min(p.columns[i].distinct, max(p.rows, 1))
		}
	}
	if n.Sets != nil {
		p.rows = 0
		for _, set := range n.Sets {
			keys := make([]spread, len(set))
			for i, position := range set {
				keys[i] = p.columns[position]
			}
			p.rows += groupsOf(keys, input.rows)
		}
		p.columns = append(p.columns, guess(n.SetIndex.ID, float64(len(n.Sets))))
	}
	p.cost += input.rows * groupCost(p.rows, widthOf(n.Output()[:len(n.Keys)]), len(n.Calls))
	for _, call := range n.Calls {
		p.cost += input.rows * exprCost(call.Args...)
	}
	for i := range p.columns {
		p.columns[i].universe = max(p.rows, p.columns[i].domain)
	}
	for _, call := range n.Calls {
		p.columns = append(p.columns, o.spreadOfAggregate(call, input, p.rows))
	}
	return p
}

func (o *optimizer) spreadOfAggregate(call plan.AggregateCall, input *profile, groups float64) spread {
	s, size := guess(call.Column.ID, groups), input.rows/max(groups, 1)
	s.vague = true
	switch call.Func.Name {
	case "count":
		s.low, s.high, s.bounded = 1, 2*size, true
	case "sum":
		arg := o.spreadOf(input, call.Args[0])
		s.low, s.high, s.bounded = size*arg.low, size*arg.high, arg.bounded
	case "min", "max", "avg":
		arg := o.spreadOf(input, call.Args[0])
		s.low, s.high, s.bounded = arg.low, arg.high, arg.bounded
	}
	return s
}

// groupsOf estimates the combinations of keys among rows. Those that come from
// one table make no more combinations than it has rows.
func groupsOf(keys []spread, rows float64) float64 {
	if len(keys) == 0 {
		return 1
	}
	combinations, widest := 1.0, 1.0
	for i, key := range keys {
		widest = max(widest, key.distinct)
		sameTable := func(other spread) bool { return other.universe == key.universe }
		if slices.ContainsFunc(keys[:i], sameTable) {
			continue
		}
		product := 1.0
		for _, other := range keys[i:] {
			if sameTable(other) {
				product = min(product*other.distinct, key.universe)
			}
		}
		combinations = min(combinations*product, maxRows)
	}
	return min(max(combinations*-math.Expm1(-rows/combinations), widest), rows)
}

func (o *optimizer) estimateWindow(n *plan.Window) *profile {
	p := o.profileOf(n.Input).clone()
	p.cost += p.rows * sortCost
	keys := make([]spread, len(n.Partition))
	for i, e := range n.Partition {
		keys[i] = o.spreadOf(p, e)
	}
	partitions := max(groupsOf(keys, p.rows), 1)
	if n.Limit > 0 {
		p = shrunk(p, partitions*float64(n.Limit))
	}
	for _, call := range n.Calls {
		s := guess(call.Column.ID, p.rows)
		if !seesLaterRows(call) {
			s = guess(call.Column.ID, p.rows/partitions)
			s.low, s.high, s.bounded = 1, s.distinct, true
		}
		p.columns = append(p.columns, s)
	}
	return p
}

func (o *optimizer) estimateUnion(n *plan.Union) *profile {
	p := &profile{columns: make([]spread, len(n.Columns))}
	for b, branch := range n.Branches {
		input := o.profileOf(branch)
		p.rows, p.cost = p.rows+input.rows, p.cost+input.cost
		for i, c := range n.Columns {
			s, sum := o.spreadOf(input, expr.NewColumn(n.Sources[b][i], c.Type)), &p.columns[i]
			if b == 0 {
				*sum, sum.id = s, c.ID
				continue
			}
			// Branches mostly draw on one domain, except for constants that tell them apart.
			if s.domain == 1 {
				sum.domain++
			}
			sum.domain = max(sum.domain, s.domain)
			sum.distinct = min(sum.distinct+s.distinct, sum.domain)
			sum.universe += s.universe
			sum.low, sum.high, sum.bounded = min(sum.low, s.low), max(sum.high, s.high), sum.bounded && s.bounded
		}
	}
	return p
}

func (o *optimizer) estimateReader(n *plan.CTEScan) *profile {
	definition := o.definitions[n.CTE]
	if definition == nil {
		return guessed(n.Columns, unknownRows)
	}
	p := o.estimateItems(definition, projectSources(nil, n.Columns, n.Sources).Items)
	p.cost = p.rows * widthOf(n.Columns) * fetchCost
	return p
}
