package write

import (
	"fmt"
	"strings"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/feed"
	"github.com/riffledb/riffle/sql/internal/parse"
	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/vector"
)

// Scan returns a query for all of t, whose columns have the IDs of bind.RowColumn.
func Scan(t *catalog.Table) (*plan.Query, *plan.Scan) {
	scan := &plan.Scan{Table: t, Alias: t.Name}
	q := &plan.Query{Root: scan}
	for i, column := range t.Columns {
		scan.Columns, scan.Fields = append(scan.Columns, q.NewColumn(column.Name, column.Type)), append(scan.Fields, i)
		q.Columns, q.Names = append(q.Columns, scan.Columns[i]), append(q.Names, column.Name)
	}
	return q, scan
}

// VerifyNotNull fails as a write would if a column of t holds a NULL.
func VerifyNotNull(host Host, t *catalog.Table, position int) error {
	column := expr.NewColumn(bind.RowColumn(position), t.Columns[position].Type)
	return verifyNone(host, t, expr.NewTest(expr.IsNull, column), notNullFailed(t, position))
}

// VerifyCheck fails as a write would if a row of t breaks check.
func VerifyCheck(host Host, t *catalog.Table, check catalog.Check) error {
	condition, err := BindCheck(host.Binding(), t, check)
	if err != nil {
		return err
	}
	return verifyNone(host, t, expr.NewTest(expr.Not, condition), checkFailed(t, check))
}

func verifyNone(host Host, t *catalog.Table, bad *expr.Expr, failure error) error {
	q, scan := Scan(t)
	q.Root = &plan.Filter{Input: scan, Where: []*expr.Expr{bad}}
	q.Columns, q.Names = q.Columns[:1], q.Names[:1]
	return host.Run(q, func(*vector.Batch) error { return failure })
}

// VerifyForeignKey fails as a write would if a row of t has no parent.
func VerifyForeignKey(host Host, t *catalog.Table, key *catalog.ForeignKey) error {
	l, err := newLink(host.Binding().Catalog, t, key)
	if err != nil {
		return err
	}
	return verifyLink(host, l)
}

func verifyLink(host Host, l *link) error {
	ctx := host.Binding()
	ctx.Catalog = ctx.Catalog.For(l.child.Owner)
	parsed, err := parse.Query(l.orphansSQL())
	if err != nil {
		return fault.Move(err, fault.Span{})
	}
	bound, err := bind.Query(ctx, parsed)
	if err != nil {
		return fault.Move(err, fault.Span{})
	}
	return host.Run(bound.Plan, func(b *vector.Batch) error { return l.failed(feed.AppendRow(nil, b, 0)) })
}

// orphansSQL selects the keys of the child's rows that have no parent.
func (l *link) orphansSQL() string {
	var keys, matches []string
	for i, position := range l.childColumns {
		column := l.child.Columns[position]
		key := "c." + parse.QuoteName(column.Name)
		keys = append(keys, key)
		if l.parent == nil {
			continue
		}
		referred := l.parent.Columns[l.parentIndex.Columns[i]]
		name := "p." + parse.QuoteName(referred.Name)
		switch {
		case referred.Type != column.Type:
			matches = append(matches, fmt.Sprintf("%s = TRY_CAST(%s AS %v) AND TRY_CAST(%[1]s AS %[4]v) = %[2]s",
				name, key, referred.Type, column.Type))
		case column.NoCase && !referred.NoCase:
			matches = append(matches, name+" = "+key+" COLLATE binary")
		default:
			matches = append(matches, name+" = "+key)
		}
	}
	text := fmt.Sprintf("SELECT %s FROM %s c WHERE %s IS NOT NULL",
		strings.Join(keys, ", "), parse.QuoteName(l.child.Name), strings.Join(keys, " IS NOT NULL AND "))
	if l.parent == nil {
		return text
	}
	return fmt.Sprintf("%s AND NOT EXISTS (SELECT 1 FROM %s p WHERE %s)",
		text, parse.QuoteName(l.parent.Name), strings.Join(matches, " AND "))
}
