package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
)

// A result is the rows of a statement, with each value as its SQL text.
type result struct {
	columns []column
	rows    *sql.Rows
	scanErr error
}

type column struct {
	name     string
	typeName string
}

func (c column) isInteger() bool {
	return strings.HasSuffix(c.typeName, "INT") || c.typeName == "INTEGER"
}

func (c column) isNumber() bool {
	return c.isInteger() || c.typeName == "DOUBLE" || strings.HasPrefix(c.typeName, "DECIMAL")
}

func newResult(rows *sql.Rows) (*result, error) {
	types, err := rows.ColumnTypes()
	r := &result{rows: rows}
	for _, t := range types {
		c := column{t.Name(), t.DatabaseTypeName()}
		if precision, scale, ok := t.DecimalSize(); ok && c.typeName == "DECIMAL" {
			c.typeName += fmt.Sprintf("(%d,%d)", precision, scale)
		}
		r.columns = append(r.columns, c)
	}
	return r, err
}

// all yields each row in one slice, which it reuses. A failure ends it early, and shows in err.
func (r *result) all(yield func([]sql.NullString) bool) {
	row, targets := make([]sql.NullString, len(r.columns)), make([]any, len(r.columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for r.rows.Next() {
		if r.scanErr = r.rows.Scan(targets...); r.scanErr != nil || !yield(row) {
			return
		}
	}
}

func (r *result) err() error { return cmp.Or(r.rows.Err(), r.scanErr) }
