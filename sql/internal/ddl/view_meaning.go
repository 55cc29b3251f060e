package ddl

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/parse"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
)

// keepingViews runs a change that takes a column's name away. A view is text, so it may then fail, which it
// says when it is read. But the change is refused if a view would silently read other columns, as when the
// name is also one of an outer query, or is one that a NATURAL JOIN matches. dropped is the column, if it goes.
func (e *Editor) keepingViews(dropped catalog.ID, change func() error) error {
	views := e.schema().Views()
	before := make([][]catalog.ID, len(views))
	for i, v := range views {
		before[i] = e.columnsRead(v, dropped)
	}
	if err := change(); err != nil {
		return err
	}
	for i, v := range views {
		if after := e.columnsRead(v, dropped); before[i] != nil && after != nil && !slices.Equal(before[i], after) {
			return fault.New(fault.Invalid, "this would change which columns view %q reads; drop that first", v.Name)
		}
	}
	return nil
}

// columnsRead lists each use that v makes of a stored column but skipped. It returns nil if v cannot be read.
func (e *Editor) columnsRead(v *catalog.View, skipped catalog.ID) []catalog.ID {
	parsed, err := parse.Query(v.SQL)
	if err != nil {
		return nil
	}
	ctx := e.Host.Binding()
	ctx.Catalog = e.scope(v.Owner)
	bound, err := bind.Query(ctx, parsed)
	if err != nil {
		return nil
	}
	stored := map[expr.ColumnID]catalog.ID{}
	plan.Walk(bound.Plan.Root, func(node plan.Node) bool {
		if scan, ok := node.(*plan.Scan); ok && scan.Table != nil {
			for i, field := range scan.Fields {
				if field != plan.RowIDField {
					stored[scan.Columns[i].ID] = scan.Table.Columns[field].ID
				}
			}
		}
		return true
	})
	uses := []catalog.ID{}
	use := func(part *expr.Expr) bool {
		if id := stored[part.ID]; part.Op == expr.Column && id != 0 && id != skipped {
			uses = append(uses, id)
		}
		return true
	}
	plan.Walk(bound.Plan.Root, func(node plan.Node) bool {
		plan.VisitExprs(node, func(e *expr.Expr) { e.Walk(use) })
		return true
	})
	for _, column := range bound.Plan.Columns {
		use(column.Ref())
	}
	return uses
}
