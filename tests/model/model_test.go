package model

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	riffle "github.com/riffledb/riffle/driver"
)

var (
	seed  = flag.Uint64("seed", 1, "the seed of the run")
	steps = flag.Int("steps", 45, "the number of transactions")
)

// A client is a *sql.DB or a *sql.Tx.
type client interface {
	Exec(string, ...any) (sql.Result, error)
	QueryRow(string, ...any) *sql.Row
}

type run struct {
	*testing.T
	random  *rand.Rand
	dir     string
	db      *sql.DB
	current state
	commits int
	// history holds the state of each recent commit, from before it is made.
	history sync.Map
}

func TestModel(t *testing.T) {
	t.Logf("seed %d", *seed)
	r := &run{T: t, random: rand.New(rand.NewPCG(*seed, 0)), dir: t.TempDir()}
	r.current = state{map[int]shop{}, map[int]sale{}}
	for id := range shops {
		r.current.shops[id] = shop{id % regions, id}
	}
	r.history.Store(0, r.current)
	const stepsPerOpening = 15
	for opening := 0; opening*stepsPerOpening < *steps && !t.Failed(); opening++ {
		r.session(opening, stepsPerOpening)
	}
}

// session opens the database, and runs transactions while two readers look on.
func (r *run) session(opening, transactions int) {
	kinds := []string{"auto", "bloom", "bitmap", "in_list"}
	var err error
	r.db, err = sql.Open("riffle", fmt.Sprintf("%s?threads=3&dynamicFilter.force=%s&debug_small_storage=%v",
		r.dir, kinds[opening%len(kinds)], opening%3 == 1))
	r.must(err)
	defer func() { r.must(r.db.Close()) }()
	if opening == 0 {
		r.exec(r.db, schema)
		r.exec(r.db, fmt.Sprintf("INSERT INTO shop SELECT i, i %% %d, i FROM range(%d) r(i)", regions, shops))
	}
	r.must(compare(r.db, r.current, opening))

	ctx, stop := context.WithCancel(r.Context())
	var readers sync.WaitGroup
	defer readers.Wait()
	defer stop()
	for i := range 2 {
		readers.Go(func() {
			for n := i; ctx.Err() == nil && !r.Failed(); n += 7919 {
				if err := r.read(n); err != nil {
					r.Errorf("reader: %v", err)
				}
			}
		})
	}
	for range transactions {
		if r.transaction(); r.random.IntN(12) == 0 {
			r.exec(r.db, "VACUUM")
		}
	}
	var verdict string
	if r.must(r.db.QueryRow("PRAGMA integrity_check").Scan(&verdict)); verdict != "ok" {
		r.Fatal(verdict)
	}
}

func (r *run) transaction() {
	tx, err := r.db.Begin()
	r.must(err)
	defer func() { _ = tx.Rollback() }() // It may have committed.
	s := r.current
	var savepoints []state
	for range 1 + r.random.IntN(8) {
		switch choice := r.random.IntN(10); {
		case choice == 0:
			r.exec(tx, fmt.Sprint("SAVEPOINT s", len(savepoints)))
			savepoints = append(savepoints, s)
		case choice == 1 && len(savepoints) > 0:
			i := r.random.IntN(len(savepoints))
			r.exec(tx, fmt.Sprint("ROLLBACK TO s", i))
			s, savepoints = savepoints[i], savepoints[:i+1]
		default:
			s = r.change(tx, s)
		}
		if r.random.IntN(3) == 0 {
			r.must(compare(tx, s, r.random.IntN(1<<30)))
		}
	}
	if r.random.IntN(5) == 0 {
		return
	}
	r.current, r.commits = s, r.commits+1
	r.history.Store(r.commits, s)
	r.history.Delete(r.commits - 20)
	r.exec(tx, "UPDATE clock SET commits = commits + 1")
	r.must(tx.Commit())
}

// change runs a random statement, and returns the state after it.
func (r *run) change(tx *sql.Tx, before state) state {
	c, after := randomChange(r.random), before.clone()
	allowed := c.apply(after) && after.valid()
	_, err := tx.Exec(c.sql, c.args...)
	r.Log(c.sql, c.args, err)
	e, _ := errors.AsType[*riffle.Error](err)
	refusals := []riffle.Code{riffle.CodeUnique, riffle.CodeCheck, riffle.CodeForeignKey}
	switch {
	case allowed && err == nil:
		return after
	case allowed || e == nil || !slices.Contains(refusals, e.Code):
		r.Fatalf("the model allows it: %v; the database says: %v", allowed, err)
	}
	return before
}

// read checks that a snapshot shows one commit, and goes on showing it.
func (r *run) read(n int) error {
	tx, err := r.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It wrote nothing.
	var commits int
	if err := tx.QueryRow("FROM clock").Scan(&commits); err != nil {
		return err
	}
	want, remembered := r.history.Load(commits)
	time.Sleep(40 * time.Millisecond)
	if !remembered {
		return nil
	}
	return compare(tx, want.(state), n)
}

func compare(c client, want state, n int) error {
	for _, q := range questions(n) {
		var got string
		if err := c.QueryRow(q.sql).Scan(&got); err != nil || got != q.answer(want) {
			return fmt.Errorf("%s\n got %s, %w\nwant %s", q.sql, got, err, q.answer(want))
		}
	}
	return nil
}

func (r *run) exec(c client, query string) {
	r.Helper()
	r.Log(query)
	_, err := c.Exec(query)
	r.must(err)
}

func (r *run) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}
