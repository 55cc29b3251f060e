package bind

import (
	"slices"

	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

var setOpNames = [...]string{ast.Union: "UNION", ast.Intersect: "INTERSECT", ast.Except: "EXCEPT"}

func (b *binder) setOp(e env, op *ast.SetOp) (relation, error) {
	defer b.leave()
	if err := b.enter(op); err != nil {
		return relation{}, err
	}
	operands := operandsOf(op)
	rels := make([]relation, len(operands))
	var branches [][]column
	for i, operand := range operands {
		var err error
		if rels[i], err = b.body(e, operand); err != nil {
			return relation{}, err
		}
		if err := checkWidth(operand, op.Kind, len(rels[0].columns), len(rels[i].columns)); err != nil {
			return relation{}, err
		}
		branches = append(append(branches, rels[i].columns), rels[i].branches...)
	}
	columns, err := commonColumns(operands, rels)
	if err != nil {
		return relation{}, err
	}
	for i := range rels {
		if rels[i], err = b.conform(operands[i], rels[i], columns); err != nil {
			return relation{}, err
		}
	}
	var rel relation
	if op.Kind == ast.Union {
		rel = b.union(rels)
	} else {
		rel = b.compareSets(op, rels[0], rels[1])
	}
	if rel.branches = branches; !op.All {
		rel.node = b.distinctRows(rel)
	}
	return rel, nil
}

// operandsOf takes a chain of UNIONs as one operation, so that its length costs no depth.
// A last UNION makes all before it distinct, whether they say ALL or not.
func operandsOf(op *ast.SetOp) []ast.Body {
	operands := []ast.Body{op.R}
	rest := op.L
	for op.Kind == ast.Union {
		left, ok := rest.(*ast.SetOp)
		if !ok || left.Kind != ast.Union || op.All && !left.All {
			break
		}
		operands, rest = append(operands, left.R), left.L
	}
	operands = append(operands, rest)
	slices.Reverse(operands)
	return operands
}

func checkWidth(at ast.Node, kind ast.SetKind, first, other int) error {
	if first == other {
		return nil
	}
	return errorAt(at, fault.Invalid, "this operand of %s has %s, and the first has %d",
		setOpNames[kind], count(other, "column"), first)
}

// commonColumns returns the first operand's columns, with types that hold every operand's.
func commonColumns(operands []ast.Body, rels []relation) ([]column, error) {
	columns := slices.Clone(rels[0].columns)
	for operand, rel := range rels {
		for i, c := range rel.columns {
			common, ok := types.Common(columns[i].Type, c.Type)
			if !ok && (c.Type == types.Varchar || columns[i].Type == types.Varchar) {
				common, ok = types.Varchar, true
			}
			if !ok {
				return nil, errorAt(operands[operand], fault.TypeMismatch,
					"column %d is %s here and %s before; cast one of them", i+1, c.Type, columns[i].Type)
			}
			columns[i].Type, columns[i].caseless = common, columns[i].caseless || c.caseless
		}
	}
	return columns, nil
}

// conform gives the columns of rel the names, types and collations of like.
func (b *binder) conform(at ast.Node, rel relation, like []column) (relation, error) {
	columns := slices.Clone(like)
	var casts []plan.Assignment
	for i, c := range rel.columns {
		if c.Type == like[i].Type {
			columns[i].ID = c.ID
			continue
		}
		e, err := b.cast(at, c.Ref(), like[i].Type)
		if err != nil {
			return relation{}, err
		}
		columns[i].Column = b.plan.NewColumn(c.name, e.Type)
		casts = append(casts, plan.Assignment{ID: columns[i].ID, Expr: e})
	}
	if len(casts) > 0 {
		rel.node = &plan.Project{Input: rel.node, Items: append(plan.Pass(distinctColumns(rel.columns)), casts...)}
	}
	return relation{node: rel.node, columns: columns}, nil
}

func (r relation) ids() []expr.ColumnID { return plan.IDs(planColumns(r.columns)) }

// union is UNION ALL of relations whose columns conform.
func (b *binder) union(rels []relation) relation {
	columns := b.freshColumns(rels[0].columns)
	node := &plan.Union{Columns: planColumns(columns)}
	for _, rel := range rels {
		node.Branches, node.Sources = append(node.Branches, rel.node), append(node.Sources, rel.ids())
	}
	return relation{node: node, columns: columns}
}

// compareSets is INTERSECT or EXCEPT, before duplicates are removed. With ALL, equal
// rows are numbered on each side, so that each row pairs with at most one.
func (b *binder) compareSets(op *ast.SetOp, left, right relation) relation {
	join := &plan.Join{Kind: plan.SemiJoin, Left: left.node, Right: right.node}
	if op.Kind == ast.Except {
		join.Kind = plan.AntiJoin
	}
	leftKeys, rightKeys := b.comparables(left.columns), b.comparables(right.columns)
	for i := range leftKeys {
		join.On = append(join.On, expr.NewTest(expr.NotDistinct, leftKeys[i], rightKeys[i]))
	}
	if op.All {
		var l, r plan.Column
		join.Left, l = b.plan.NumberRows(left.node, leftKeys, nil)
		join.Right, r = b.plan.NumberRows(right.node, rightKeys, nil)
		join.On = append(join.On, expr.NewTest(expr.Eq, l.Ref(), r.Ref()))
	}
	return relation{node: join, columns: left.columns}
}
