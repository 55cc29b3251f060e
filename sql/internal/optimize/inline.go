package optimize

import "github.com/riffledb/riffle/sql/internal/plan"

// inlineCTEs puts the definition of a CTE in place of its readers, where that
// costs nothing or lets each reader's predicates and filters reach the tables.
func (o *optimizer) inlineCTEs() {
	o.query.Root = plan.Rewrite(o.query.Root, func(n plan.Node) plan.Node {
		with, ok := n.(*plan.With)
		if !ok || o.err() != nil {
			return n
		}
		readers := countReaders(with.Input, with.CTE)
		if readers > 1 && !worthRepeating(with, readers) || readers == 1 && readInLoop(with) {
			return n
		}
		return o.inline(with)
	})
}

func (o *optimizer) inline(with *plan.With) plan.Node {
	readers := countReaders(with.Input, with.CTE)
	return plan.Rewrite(with.Input, func(n plan.Node) plan.Node {
		reader, ok := n.(*plan.CTEScan)
		if !ok || reader.CTE != with.CTE {
			return n
		}
		if readers--; readers == 0 {
			return projectSources(with.Definition, reader.Columns, reader.Sources)
		}
		definition, names := o.query.Clone(with.Definition)
		return projectSources(definition, reader.Columns, names.IDs(reader.Sources))
	})
}

func countReaders(root plan.Node, cte *plan.CTE) (readers int) {
	plan.Walk(root, func(n plan.Node) bool {
		if reader, ok := n.(*plan.CTEScan); ok && reader.CTE == cte {
			readers++
		}
		return true
	})
	return readers
}

// readInLoop reports whether each round of a recursion reads the CTE.
func readInLoop(with *plan.With) bool {
	return anyNode(with.Input, func(n plan.Node) bool {
		loop, ok := n.(*plan.Recursive)
		return ok && countReaders(loop.Step, with.CTE) > 0
	})
}

// The most tables in a definition that is repeated, and in all its copies.
const (
	maxRepeatedScans = 2
	maxCopiedScans   = 8
)

// worthRepeating reports whether a definition is a plain read of a stored table
// or two. Keeping its rows would cost about as much as reading them again.
func worthRepeating(with *plan.With, readers int) bool {
	scans := 0
	costly := anyNode(with.Definition, func(n plan.Node) bool {
		switch n := n.(type) {
		case *plan.Scan:
			scans++
			return n.Table == nil
		case *plan.Filter, *plan.Project, *plan.Join:
			return anyExpr(n, isPinned)
		}
		return true
	})
	return !costly && !with.CTE.Materialized && !readInLoop(with) &&
		scans <= maxRepeatedScans && scans*readers <= maxCopiedScans
}
