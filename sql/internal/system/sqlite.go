package system

import (
	"slices"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/ddl"
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
)

// definitions is sqlite_master. Its statements can be run again in the order given:
// tables with parents first, then indexes, then views.
func definitions(schema *catalog.Catalog) *Table {
	out := NewTable("type", "name", "tbl_name", "rootpage BIGINT", "sql")
	ordered := parentsFirst(schema)
	for _, t := range ordered {
		out.Add(Text("table"), Text(t.Name), Text(t.Name), Number(0), Text(ddl.TableSQL(t)))
	}
	for _, t := range ordered {
		for _, x := range t.Indexes {
			if !x.IsConstraint() {
				out.Add(Text("index"), Text(x.Name), Text(t.Name), Number(0), Text(ddl.IndexSQL(t, x)))
			}
		}
	}
	views := schema.Views()
	slices.SortFunc(views, func(a, b *catalog.View) int { return int(a.ID - b.ID) })
	for _, v := range views {
		out.Add(Text("view"), Text(v.Name), Text(v.Name), Number(0), Text(ddl.ViewSQL(v)))
	}
	return out
}

func parentsFirst(schema *catalog.Catalog) (ordered []*catalog.Table) {
	seen := map[catalog.ID]bool{}
	var add func(t *catalog.Table)
	add = func(t *catalog.Table) {
		if t == nil || seen[t.ID] {
			return
		}
		seen[t.ID] = true
		for _, key := range t.ForeignKeys {
			add(schema.For(t.Owner).Table(key.Parent))
		}
		ordered = append(ordered, t)
	}
	for _, t := range schema.Tables() {
		add(t)
	}
	return ordered
}

// Sequences is sqlite_sequence: the greatest number that each AUTOINCREMENT table has used.
func Sequences(schema *catalog.Catalog, greatest func(*catalog.Table) int64) *Table {
	out := NewTable("name", "seq BIGINT")
	for _, t := range schema.Tables() {
		if i := t.Numbered(); i >= 0 && t.Columns[i].Numbering == catalog.AutoIncrement && greatest(t) > 0 {
			out.Add(Text(t.Name), Number(greatest(t)))
		}
	}
	return out
}

// A Pragma describes the named object. As in SQLite, an unknown name gives no rows.
type Pragma func(ctx *bind.Context, name string) (*Table, error)

// Pragmas holds those that describe the schema. Each is also the table function pragma_NAME.
var Pragmas = map[string]Pragma{
	"table_info":       tableInfo,
	"index_list":       indexList,
	"index_info":       indexInfo,
	"foreign_key_list": foreignKeyList,
}

func tableInfo(ctx *bind.Context, name string) (*Table, error) {
	out := NewTable("cid BIGINT", "name", "type", "notnull BIGINT", "dflt_value", "pk BIGINT")
	t, err := shape(ctx, ast.ObjectName{Name: name})
	if fault.CodeOf(err) == fault.NotFound {
		return out, nil
	} else if err != nil {
		return nil, err
	}
	for i := range t.Columns {
		c, inKey := &t.Columns[i], 0
		if key := t.PrimaryKey(); key != nil {
			inKey = slices.Index(key.Columns, i) + 1
		}
		out.Add(Number(i), Text(c.Name), Text(ddl.DeclaredType(c)), oneOrZero(c.NotNull),
			textOrNull(c.Default), Number(inKey))
	}
	return out, nil
}

func indexList(ctx *bind.Context, name string) (*Table, error) {
	out := NewTable("seq BIGINT", "name", "unique BIGINT", "origin", "partial BIGINT")
	if t := ctx.Catalog.Table(name); t != nil {
		origins := [...]string{
			catalog.PlainIndex: "c", catalog.UniqueIndex: "c", catalog.UniqueConstraint: "u", catalog.PrimaryKey: "pk",
		}
		for i, x := range t.Indexes {
			out.Add(Number(i), Text(x.Name), oneOrZero(x.Unique()), Text(origins[x.Kind]), Number(0))
		}
	}
	return out, nil
}

func indexInfo(ctx *bind.Context, name string) (*Table, error) {
	out := NewTable("seqno BIGINT", "cid BIGINT", "name")
	t, x := ctx.Catalog.Index(name)
	for _, other := range ctx.Catalog.Tables() {
		if x == nil {
			t, x = other, other.Index(name)
		}
	}
	if x != nil {
		for i, position := range x.Columns {
			out.Add(Number(i), Number(position), Text(t.Columns[position].Name))
		}
	}
	return out, nil
}

func foreignKeyList(ctx *bind.Context, name string) (*Table, error) {
	out := NewTable("id BIGINT", "seq BIGINT", "table", "from", "to", "on_update", "on_delete", "match")
	t := ctx.Catalog.Table(name)
	if t == nil {
		return out, nil
	}
	for id, key := range t.ForeignKeys {
		for i, position := range key.Columns {
			to := types.NullOf(types.Varchar)
			if key.ParentColumns != nil {
				to = Text(key.ParentColumns[i])
			}
			out.Add(Number(id), Number(i), Text(key.Parent), Text(t.Columns[position].Name), to,
				Text(key.OnUpdate.String()), Text(key.OnDelete.String()), Text("NONE"))
		}
	}
	return out, nil
}
