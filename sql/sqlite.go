package sql

import (
	"slices"
	"strings"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/feed"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// sqliteBooks are the tables of SQLite's own that its dumps write to.
var sqliteBooks = []string{"sqlite_sequence", "sqlite_stat1", "sqlite_stat4"}

func isSQLiteTable(name ast.ObjectName) bool {
	const prefix = "sqlite_"
	return len(name.Name) > len(prefix) && strings.EqualFold(name.Name[:len(prefix)], prefix)
}

func isSQLiteBookkeeping(stmt ast.Stmt) bool {
	var table ast.ObjectName
	switch stmt := stmt.(type) {
	case *ast.Insert:
		table = stmt.Table
	case *ast.Delete:
		table = stmt.Table
	case *ast.CreateTable:
		table = stmt.Name
	}
	return isSQLiteTable(table) && slices.Contains(sqliteBooks, strings.ToLower(table.Name))
}

func isSequences(table ast.ObjectName) bool { return catalog.SameName(table.Name, "sqlite_sequence") }

// keepSQLiteBooks takes from such a statement the one thing that matters here:
// the numbers that AUTOINCREMENT must not use again.
func (c *call) keepSQLiteBooks(stmt ast.Stmt) error {
	if deletion, ok := stmt.(*ast.Delete); ok && deletion.Where != nil && isSequences(deletion.Table) {
		return fault.New(fault.Unsupported, "AUTOINCREMENT cannot be set back; create the table anew")
	}
	insert, ok := stmt.(*ast.Insert)
	if !ok || !isSequences(insert.Table) || insert.Source == nil {
		return nil
	}
	return c.writing(func() error {
		bound, err := bind.Query(c.Binding(), insert.Source)
		if err != nil {
			return err
		}
		nameFirst := len(insert.Columns) == 0 || catalog.SameName(insert.Columns[0].Text, "name")
		if len(bound.Plan.Columns) != 2 || !nameFirst {
			return fault.At(insert.Table.Span(), fault.Invalid, "sqlite_sequence takes a name and then a number")
		}
		var values []types.Value
		err = c.Run(bound.Plan, func(b *vector.Batch) (err error) {
			values, err = feed.KeepBatch(values, b, c.Memory())
			return err
		})
		for ; len(values) > 0 && err == nil; values = values[2:] {
			err = c.raiseNumber(values[0].String(), values[1])
		}
		return err
	})
}

func (c *call) raiseNumber(table string, greatest types.Value) error {
	t := c.Binding().Catalog.Table(table)
	if t == nil || t.Numbered() < 0 {
		return nil
	}
	greatest, err := function.CastValue(greatest, types.BigInt)
	if err != nil {
		return err
	}
	return c.tx.RaiseNumber(t, greatest.Int64())
}
