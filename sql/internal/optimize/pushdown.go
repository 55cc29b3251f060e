package optimize

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// pushPredicates moves each term as near to the scans as it may go, and derives
// more terms from equalities and from ORs.
func (o *optimizer) pushPredicates() {
	p := pusher{optimizer: o}
	o.query.Root = p.push(o.query.Root, nil)
}

type pusher struct {
	*optimizer
	// demands holds, for each reader of a CTE, what it asks of the definition's rows.
	demands map[*plan.CTE][]*expr.Expr
}

// push returns a node that gives the rows of n for which terms hold. It owns terms.
func (p *pusher) push(n plan.Node, terms []*expr.Expr) plan.Node {
	if neverHolds(terms) {
		return noRows(n)
	}
	switch n := n.(type) {
	case *plan.Filter:
		return p.push(n.Input, addTerms(n.Where, terms...))
	case *plan.Scan:
		n.Where = addTerms(n.Where, terms...)
		return n
	case *plan.Project:
		return p.pushProject(n, terms)
	case *plan.Sort:
		n.Input = p.push(n.Input, terms)
		return n
	case *plan.Aggregate:
		below, above := p.splitByGroups(terms, groupingColumns(n))
		n.Input = p.push(n.Input, substitute(below, n.Keys))
		return filtered(n, above)
	case *plan.Window:
		below, above := p.splitByGroups(terms, partitionColumns(n))
		n.Input = p.push(n.Input, below)
		return filtered(n, above)
	case *plan.Join:
		return p.pushJoin(n, terms)
	case *plan.Union:
		return p.pushUnion(n, terms)
	case *plan.With:
		return p.pushWith(n, terms)
	case *plan.CTEScan:
		p.noteDemand(n, terms)
	}
	for _, input := range n.Inputs() {
		*input = p.push(*input, nil)
	}
	return filtered(n, terms)
}

// noRows returns a node with the columns of n and none of its rows.
func noRows(n plan.Node) plan.Node { return &plan.Values{Columns: n.Output()} }

func isEmpty(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 0
	case *plan.Aggregate:
		return len(n.Keys) > 0 && n.Sets == nil && isEmpty(n.Input)
	case *plan.Filter, *plan.Project, *plan.Sort, *plan.Limit, *plan.Window:
		return isEmpty(*n.Inputs()[0])
	}
	return false
}

func filtered(n plan.Node, terms []*expr.Expr) plan.Node {
	if len(terms) == 0 {
		return n
	}
	return &plan.Filter{Input: n, Where: terms}
}

// split divides terms into those that move down and those that stay. One that
// can fail stays behind any that stays, which may be its guard.
func split(terms []*expr.Expr, canMove func(*expr.Expr) bool) (below, above []*expr.Expr) {
	for _, term := range terms {
		if canMove(term) && !isVolatile(term) && (len(above) == 0 || !term.CanFail()) {
			below = append(below, term)
		} else {
			above = append(above, term)
		}
	}
	return below, above
}

func (p *pusher) splitByGroups(terms []*expr.Expr, columns plan.ColumnSet) (below, above []*expr.Expr) {
	whole := func(term *expr.Expr) bool { return sameWithinGroups(term, columns) }
	below, above = split(terms, whole)
	weaker, _ := split(p.implied(above, columns), whole)
	return addTerms(below, weaker...), above
}

func substitute(terms []*expr.Expr, items []plan.Assignment) []*expr.Expr {
	if len(terms) == 0 {
		return nil
	}
	return substituteAll(terms, definitionsOf(items))
}

func substituteAll(terms []*expr.Expr, with map[expr.ColumnID]*expr.Expr) (result []*expr.Expr) {
	for _, term := range terms {
		if changed := plan.Substitute(term, with); changed != term {
			term = simplify(changed)
		}
		result = addTerms(result, term)
	}
	return result
}

// maxSubstituted bounds the size of a term that replaces columns by their
// definitions. Each level of nested queries could otherwise double it.
const maxSubstituted = 512

func (p *pusher) pushProject(n *plan.Project, terms []*expr.Expr) plan.Node {
	below, above := split(terms, func(term *expr.Expr) bool {
		added := 0
		return !term.Contains(func(part *expr.Expr) bool {
			if part.Op != expr.Column {
				return false
			}
			definition := assignedTo(n.Items, part.ID)
			return isVolatile(definition) || len(definition.Args) > 0 && definition.Contains(func(*expr.Expr) bool {
				added++
				return added > maxSubstituted
			})
		})
	})
	n.Input = p.push(n.Input, substitute(below, n.Items))
	return filtered(n, above)
}

func (p *pusher) pushUnion(n *plan.Union, terms []*expr.Expr) plan.Node {
	var branches []plan.Node
	var sources [][]expr.ColumnID
	for i, branch := range n.Branches {
		branch = p.push(branch, substituteAll(terms, sourcesOf(n.Columns, n.Sources[i])))
		if !isEmpty(branch) {
			branches, sources = append(branches, branch), append(sources, n.Sources[i])
		}
	}
	switch len(branches) {
	case 0:
		return noRows(n)
	case 1:
		return projectSources(branches[0], n.Columns, sources[0])
	}
	n.Branches, n.Sources = branches, sources
	return n
}

// projectSources offers each of sources, which input has, as the column in its place.
func projectSources(input plan.Node, columns []plan.Column, sources []expr.ColumnID) *plan.Project {
	items := make([]plan.Assignment, len(columns))
	for i, c := range columns {
		items[i] = plan.Assignment{ID: c.ID, Expr: expr.NewColumn(sources[i], c.Type)}
	}
	return &plan.Project{Input: input, Items: items}
}

func (p *pusher) noteDemand(n *plan.CTEScan, terms []*expr.Expr) {
	safe := slices.DeleteFunc(slices.Clone(terms), func(e *expr.Expr) bool { return e.CanFail() || isVolatile(e) })
	demand := alwaysTrue
	if len(safe) > 0 {
		demand = plan.Substitute(connect(expr.And, safe), sourcesOf(n.Columns, n.Sources))
	}
	if p.demands == nil {
		p.demands = map[*plan.CTE][]*expr.Expr{}
	}
	p.demands[n.CTE] = append(p.demands[n.CTE], demand)
}

// pushWith keeps only those rows of a definition that some reader wants.
func (p *pusher) pushWith(n *plan.With, terms []*expr.Expr) plan.Node {
	n.Input = p.push(n.Input, terms)
	wanted := simplifyConnective(expr.NewTest(expr.Or, p.demands[n.CTE]...))
	n.Definition = p.push(n.Definition, addTerms(nil, wanted))
	return n
}
