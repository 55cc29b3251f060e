package system

import (
	"strings"

	"github.com/riffledb/riffle/catalog"
	"github.com/riffledb/riffle/sql/internal/bind"
	"github.com/riffledb/riffle/sql/internal/feed"
	"github.com/riffledb/riffle/vexec"
	"github.com/riffledb/riffle/vexec/types"
)

// A Table is a small result, held as values.
type Table struct {
	Fields []vexec.Field
	Values []types.Value // row after row
}

// NewTable returns an empty table. Each of columns is a name and, unless it is
// VARCHAR, a space and one of BIGINT, DOUBLE and BOOLEAN.
func NewTable(columns ...string) *Table {
	t := &Table{}
	known := map[string]types.Type{
		"": types.Varchar, "BIGINT": types.BigInt, "DOUBLE": types.Double, "BOOLEAN": types.Boolean,
	}
	for _, column := range columns {
		name, typeName, _ := strings.Cut(column, " ")
		t.Fields = append(t.Fields, vexec.Field{Name: name, Type: known[typeName]})
	}
	return t
}

// Add appends a row.
func (t *Table) Add(row ...types.Value) { t.Values = append(t.Values, row...) }

// Source returns t as something that a query can scan.
func (t *Table) Source(name string) vexec.External { return feed.OfValues(name, t.Fields, t.Values) }

// Text returns a VARCHAR.
func Text(s string) types.Value { return types.NewString(types.Varchar, s) }

// Number returns a BIGINT.
func Number[T int | int64 | uint8](n T) types.Value { return types.NewInt64(types.BigInt, int64(n)) }

var (
	noText   = types.NullOf(types.Varchar)
	noNumber = types.NullOf(types.BigInt)
)

func textOrNull(s string) types.Value {
	if s == "" {
		return noText
	}
	return Text(s)
}

func yesOrNo(yes bool) types.Value {
	if yes {
		return Text("YES")
	}
	return Text("NO")
}

func oneOrZero(one bool) types.Value {
	if one {
		return Number(1)
	}
	return Number(0)
}

// catalogName is what information_schema and current_database() call the database.
const catalogName = "main"

func schemaOf(owner catalog.Owner) types.Value {
	if owner == catalog.Shared {
		return Text("main")
	}
	return Text("temp")
}

// Find returns the system table of this name, in lower case, or nil.
func Find(ctx *bind.Context, schema, name string) *Table {
	if schema == "information_schema" {
		return informationSchema(ctx, name)
	}
	if (schema == "" || schema == "main") && (name == "sqlite_master" || name == "sqlite_schema") {
		return definitions(ctx.Catalog)
	}
	return nil
}
