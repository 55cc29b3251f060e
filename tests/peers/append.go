package main

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/duckdb/duckdb-go/v2"

	riffle "github.com/riffledb/riffle/driver"
)

const appendedRows = 2_000_000

// appendBenchmark times each engine's appender on rows of four columns, to the close of the database.
func appendBenchmark(loaders []loader, rows int) benchmark {
	b := benchmark{name: "appender"}
	loaders = slices.Clone(loaders)
	for i, fill := range []func(context.Context, *sql.Conn, int) error{appendToRiffle, appendToDuckDB} {
		l := &loaders[i]
		l.path += "-appended"
		load := func(ctx context.Context, db *sql.DB) error {
			err := exec(ctx, db, "CREATE TABLE events (id BIGINT, kind VARCHAR, amount DOUBLE, seen TIMESTAMP)")
			if err != nil {
				return err
			}
			conn, err := db.Conn(ctx)
			if err != nil {
				return err
			}
			return errors.Join(fill(ctx, conn, rows), conn.Close())
		}
		b.entrants = append(b.entrants, entrant{
			name:    l.name,
			prepare: func(context.Context) error { return os.RemoveAll(l.path) },
			run: func(ctx context.Context) error {
				return l.open.use(l.path, func(db *sql.DB) error { return load(ctx, db) })
			},
		})
	}
	b.check = compareAfterRun(b.entrants, loaders,
		"SELECT kind, count(*), sum(id), sum(amount), max(seen) FROM events GROUP BY kind")
	return b
}

var eventKinds = []string{"view", "click", "add to basket", "purchase", "refund"}

func event(i int) (id int64, kind string, amount float64, seen time.Time) {
	return int64(i), eventKinds[i%len(eventKinds)], float64(i*7919%100_000) / 100, time.Unix(1.7e9+int64(i), 0).UTC()
}

func appendToRiffle(ctx context.Context, conn *sql.Conn, rows int) error {
	appender, err := riffle.NewAppender(ctx, conn, "events")
	if err != nil {
		return err
	}
	for i := 0; i < rows && err == nil; i++ {
		err = appender.Append(event(i))
	}
	return errors.Join(err, appender.Close())
}

func appendToDuckDB(_ context.Context, conn *sql.Conn, rows int) error {
	return conn.Raw(func(raw any) error {
		appender, err := duckdb.NewAppenderFromConn(raw.(driver.Conn), "", "events")
		if err != nil {
			return err
		}
		for i := 0; i < rows && err == nil; i++ {
			err = appender.AppendRow(event(i))
		}
		return errors.Join(err, appender.Close())
	})
}
