package write

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/direct"
	"github.com/riffledb/riffle/vexec/expr"
)

// A Plan is what a statement does with each row of its query. It belongs to its
// writer, and is valid for one version of the catalog.
type Plan struct {
	kind      kind
	rules     *rules
	width     int // of the query's rows
	assigned  []int
	conflict  *conflict
	returning []direct.Formula
}

type kind uint8

const (
	inserts kind = iota
	updates
	deletes
	deletesAll
)

// String names the action and its table, for EXPLAIN.
func (p *Plan) String() string {
	return [...]string{"Insert into ", "Update ", "Delete from ", "Delete all from "}[p.kind] + p.rules.table.Name
}

// rowSlot places the columns of bind.RowColumn and bind.ExcludedColumn.
func rowSlot(id expr.ColumnID) int { return int(id - bind.RowColumn(0)) }

func (w *Writer) newPlan(k kind, bound *bind.Write) (*Plan, error) {
	r, err := w.rulesOf(bound.Table)
	if err != nil {
		return nil, err
	}
	p := &Plan{kind: k, rules: r, width: len(bound.Plan.Columns)}
	if len(bound.Returning) > 0 {
		p.returning = direct.NewFormulas(bound.Returning, rowSlot, w.env)
	}
	return p, nil
}

// PlanInsert prepares an INSERT.
func (w *Writer) PlanInsert(stmt *ast.Insert, bound *bind.Insertion) (*Plan, error) {
	p, err := w.newPlan(inserts, &bound.Write)
	if err != nil {
		return nil, err
	}
	keys := slices.DeleteFunc(slices.Clone(bound.Table.Indexes), func(x *catalog.Index) bool { return !x.Unique() })
	switch clause := bound.Conflict; {
	case len(keys) == 0:
	case clause != nil:
		if clause.Index != nil {
			keys = []*catalog.Index{clause.Index}
		}
		p.conflict = &conflict{
			keys: keys, assigned: clause.Assigned, values: direct.NewFormulas(clause.Values, rowSlot, w.env),
		}
		if clause.Where != nil {
			p.conflict.where = new(direct.NewFormula(clause.Where, rowSlot, w.env))
		}
	case stmt.Or == ast.OrIgnore:
		p.conflict = &conflict{keys: keys}
	case stmt.Or == ast.OrReplace:
		p.conflict = w.planReplace(bound, keys)
	}
	return p, nil
}

// planReplace makes the stored row take every value that the statement gives.
func (w *Writer) planReplace(bound *bind.Insertion, keys []*catalog.Index) *conflict {
	c := &conflict{keys: keys, assigned: bound.Given, evicts: true}
	for _, position := range bound.Given {
		offered := expr.NewColumn(bind.ExcludedColumn(bound.Table, position), bound.Table.Columns[position].Type)
		c.values = append(c.values, direct.NewFormula(offered, rowSlot, w.env))
	}
	return c
}

// PlanUpdate prepares an UPDATE.
func (w *Writer) PlanUpdate(bound *bind.Change) (*Plan, error) {
	p, err := w.newPlan(updates, &bound.Write)
	if err == nil {
		p.assigned = bound.Assigned
	}
	return p, err
}

// PlanDelete prepares a DELETE. It drops the old values from the query, which is
// not yet optimized, if nothing reads them.
func (w *Writer) PlanDelete(stmt *ast.Delete, bound *bind.Change) (*Plan, error) {
	p, err := w.newPlan(deletes, &bound.Write)
	if err != nil {
		return nil, err
	}
	if stmt.Where == nil && stmt.Using == nil {
		p.kind = deletesAll
	}
	if p.returning == nil && len(p.rules.children) == 0 {
		bound.Plan.Columns, p.width = bound.Plan.Columns[:1], 1
	}
	return p, nil
}
