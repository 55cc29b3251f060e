package filters

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	_ "github.com/riffledb/riffle/driver"
)

// A session is one connection to a database of its own.
type session struct {
	t    testing.TB
	conn *sql.Conn
}

func open(t testing.TB, setup string) session {
	db, err := sql.Open("riffle", ":memory:")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	s := session{t: t}
	if s.conn, err = db.Conn(context.Background()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.conn.Close() })
	s.exec(setup)
	return s
}

func (s session) exec(statements string) {
	s.t.Helper()
	if _, err := s.conn.ExecContext(context.Background(), statements); err != nil {
		s.t.Fatalf("%s: %v", statements, err)
	}
}

// answer returns the rows of a query as text.
func (s session) answer(query string) string {
	s.t.Helper()
	text, err := render(s.conn.QueryContext(context.Background(), query))
	if err != nil {
		s.t.Fatalf("%s: %v", query, err)
	}
	return text
}

func render(rows *sql.Rows, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	values, targets := make([]any, len(columns)), make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	var text strings.Builder
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
		fmt.Fprintln(&text, values...)
	}
	return text.String(), rows.Err()
}

// figures sums up the filters of the last statement on one table.
type figures struct {
	kinds, reasons          string
	engaged                 bool
	pruned, tested, skipped int64
}

func (s session) figures(table string) (f figures) {
	s.t.Helper()
	err := s.conn.QueryRowContext(context.Background(), `
		SELECT coalesce(string_agg(DISTINCT kind, ',' ORDER BY kind), ''),
			coalesce(string_agg(DISTINCT reason, ',' ORDER BY reason), ''), coalesce(bool_or(engaged), false),
			coalesce(sum(dynamic_filter_rows_pruned), 0), coalesce(sum(rows_tested), 0), coalesce(sum(blocks_skipped), 0)
		FROM dynamic_filters() WHERE target = ?`,
		table).Scan(&f.kinds, &f.reasons, &f.engaged, &f.pruned, &f.tested, &f.skipped)
	if err != nil {
		s.t.Fatal(err)
	}
	return f
}

// compare runs a query with filters off and then on, and returns the figures of those on table.
func (s session) compare(query, table string) figures {
	s.t.Helper()
	s.exec("SET dynamicFilter.enabled = false")
	want := s.answer(query)
	if off := s.figures(table); off != (figures{}) {
		s.t.Errorf("%s: with filters off, %+v", query, off)
	}
	s.exec("RESET dynamicFilter.enabled")
	if got := s.answer(query); got != want {
		s.t.Errorf("%s:\nwith filters: %swithout: %s", query, got, want)
	}
	return s.figures(table)
}
