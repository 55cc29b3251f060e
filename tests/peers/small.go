package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"

	"github.com/riffledb/riffle/tests/peers/internal/answer"
)

const (
	smallRows    = 200_000
	smallReads   = 20_000
	smallCommits = 320
	smallWriters = 16

	insertAccount = "INSERT INTO accounts (name, balance, score) VALUES (?, ?, ?)"
)

// An application uses a database as a service would. Two of them make the same calls.
type application struct {
	db     *sql.DB
	rows   int
	random *rand.Rand
	read   int64 // the sum of the balances that were read
}

// runSmall times small reads and writes beside SQLite.
func runSmall(ctx context.Context, c *config) (err error) {
	var apps [2]*application
	for i, open := range []opener{c.openRiffle, openSQLite} {
		path := filepath.Join(c.scratch, fmt.Sprint("small", i))
		app := &application{rows: max(int(smallRows*c.scale), 1), random: rand.New(rand.NewPCG(1, 1))}
		err = open.use(path, func(db *sql.DB) error {
			app.db = db
			return errors.Join(app.reset(ctx), app.fill(ctx))
		})
		if err != nil {
			return err
		}
		if app.db, err = open(path); err != nil {
			return err
		}
		defer closeInto(&err, app.db)
		app.db.SetMaxIdleConns(smallWriters)
		apps[i] = app
	}
	return c.measure(ctx, "small", []benchmark{
		smallBenchmark("reads", apps, nil, (*application).lookUp),
		smallBenchmark("inserts", apps, nil, func(a *application, ctx context.Context) error {
			return a.insert(ctx, 1)
		}),
		smallBenchmark("updates", apps, nil, (*application).update),
		smallBenchmark("16-writers", apps, nil, func(a *application, ctx context.Context) error {
			return a.insert(ctx, smallWriters)
		}),
		smallBenchmark("one-transaction", apps, (*application).reset, (*application).fill),
	})
}

type step func(*application, context.Context) error

func smallBenchmark(name string, apps [2]*application, prepare, run step) benchmark {
	b := benchmark{name: name}
	for i, engine := range []string{"Riffle", "SQLite"} {
		e := entrant{name: engine, run: func(ctx context.Context) error { return run(apps[i], ctx) }}
		if prepare != nil {
			e.prepare = func(ctx context.Context) error { return prepare(apps[i], ctx) }
		}
		b.entrants = append(b.entrants, e)
	}
	b.check = func(ctx context.Context) error {
		var totals [2]answer.Rows
		for i, e := range b.entrants {
			_, err := e.time(ctx)
			if err == nil {
				query := "SELECT count(*), sum(id), sum(balance), sum(score), max(name), %d FROM accounts"
				totals[i], err = answer.Read(ctx, apps[i].db, fmt.Sprintf(query, apps[i].read))
			}
			if err != nil {
				return fmt.Errorf("%s: %w", e.name, err)
			}
		}
		return answer.Diff(totals[0], totals[1])
	}
	return b
}

func (a *application) reset(ctx context.Context) error {
	return exec(ctx, a.db, "DROP TABLE IF EXISTS accounts",
		"CREATE TABLE accounts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, balance INTEGER, score DOUBLE)")
}

type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// repeat prepares a statement and uses it count times.
func repeat(ctx context.Context, db preparer, query string, count int, use func(*sql.Stmt, int) error) error {
	stmt, err := db.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	for i := 0; i < count && err == nil; i++ {
		err = use(stmt, i)
	}
	return errors.Join(err, stmt.Close())
}

// The calls below take no context, as both drivers would watch one at a cost.

func addAccount(stmt *sql.Stmt, i int) error {
	_, err := stmt.Exec(fmt.Sprint("account ", i), i*7919%100_000, float64(i)/8)
	return err
}

func (a *application) fill(ctx context.Context) error {
	tx, err := a.db.Begin()
	if err != nil {
		return err
	}
	if err := repeat(ctx, tx, insertAccount, a.rows, addAccount); err != nil {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (a *application) lookUp(ctx context.Context) error {
	const query = "SELECT name, balance, score FROM accounts WHERE id = ?"
	return repeat(ctx, a.db, query, smallReads, func(stmt *sql.Stmt, _ int) error {
		var name string
		var balance int64
		var score float64
		err := stmt.QueryRow(1+a.random.IntN(a.rows)).Scan(&name, &balance, &score)
		a.read += balance
		return err
	})
}

func (a *application) update(ctx context.Context) error {
	const query = "UPDATE accounts SET balance = balance + ? WHERE id = ?"
	return repeat(ctx, a.db, query, smallCommits, func(stmt *sql.Stmt, i int) error {
		_, err := stmt.Exec(i, 1+a.random.IntN(a.rows))
		return err
	})
}

// insert commits single rows from several goroutines.
func (a *application) insert(ctx context.Context, writers int) error {
	errs := make([]error, writers)
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() { errs[w] = repeat(ctx, a.db, insertAccount, smallCommits/writers, addAccount) })
	}
	group.Wait()
	return errors.Join(errs...)
}
