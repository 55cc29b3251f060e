package driver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	riffle "github.com/riffledb/riffle/driver"
)

// A client is a *sql.DB, a *sql.Conn or a *sql.Tx.
type client interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("riffle", dsn)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func connect(t testing.TB, db *sql.DB) *sql.Conn {
	t.Helper()
	c, err := db.Conn(context.Background())
	must(t, err)
	t.Cleanup(func() { _ = c.Close() }) // The test may have closed it.
	return c
}

func exec(t testing.TB, c client, query string, args ...any) sql.Result {
	t.Helper()
	result, err := c.ExecContext(context.Background(), query, args...)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	return result
}

// text spells what is left of rows, with a space between values and a semicolon between rows.
func text(t testing.TB, rows *sql.Rows) string {
	t.Helper()
	names, err := rows.Columns()
	must(t, err)
	var lines []string
	for rows.Next() {
		values := make([]any, len(names))
		for i := range values {
			values[i] = &values[i]
		}
		must(t, rows.Scan(values...))
		lines = append(lines, strings.TrimSuffix(fmt.Sprintln(values...), "\n"))
	}
	must(t, rows.Err())
	return strings.Join(lines, "; ")
}

func answer(t testing.TB, c client, query string, args ...any) string {
	t.Helper()
	rows, err := c.QueryContext(context.Background(), query, args...)
	if err != nil {
		t.Fatalf("%s: %v", query, err)
	}
	defer func() { must(t, rows.Close()) }()
	return text(t, rows)
}

func expect(t testing.TB, c client, want, query string, args ...any) {
	t.Helper()
	if got := answer(t, c, query, args...); got != want {
		t.Errorf("%s\n got %s\nwant %s", query, got, want)
	}
}

func expectCode(t testing.TB, err error, want riffle.Code) riffle.Error {
	t.Helper()
	e, ok := errors.AsType[*riffle.Error](err)
	if !ok || e.Code != want {
		t.Fatalf("got the error %#v, want one with the code %s", err, want)
	}
	return *e
}

func expectFailure(t testing.TB, c client, want riffle.Code, query string, args ...any) riffle.Error {
	t.Helper()
	_, err := c.ExecContext(context.Background(), query, args...)
	return expectCode(t, err, want)
}
