package stress

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	riffle "github.com/riffledb/riffle/driver"
)

var duration = flag.Duration("duration", 2*time.Second, "how long the load lasts")

const (
	accounts = 20_000
	schema   = `
		CREATE TABLE branch (id INTEGER PRIMARY KEY, region INTEGER);
		CREATE TABLE account (id INTEGER PRIMARY KEY, branch INTEGER REFERENCES branch,
			balance INTEGER CHECK (balance >= 0));
		CREATE TABLE transfer (id INTEGER PRIMARY KEY AUTOINCREMENT, payer INTEGER REFERENCES account, amount INTEGER);
		INSERT INTO branch SELECT i, i % 10 FROM range(100) r(i);
		INSERT INTO account SELECT i, i % 100, 100 FROM range($1) r(i)`
	// Money moves only between accounts whose numbers end in the same digit, and so stays in its region.
	regionTotal = "SELECT sum(balance) FROM account a JOIN branch b ON a.branch = b.id WHERE region = ?"
)

type bank struct {
	db      *sql.DB
	scratch string
}

// A chore is what some goroutines do over and over.
type chore struct {
	name       string
	goroutines int
	pause      time.Duration
	do         func(b *bank, ctx context.Context, r *rand.Rand) error

	done, cancelled atomic.Int64
}

func TestMixedLoad(t *testing.T) {
	dir := t.TempDir()
	idle := measure(dir)
	db, err := sql.Open("riffle", dir+"?memory_limit=512MB&busy_timeout=5m")
	if err == nil {
		_, err = db.Exec(schema, accounts)
	}
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxIdleConns(24) // Some connections keep closing and opening.
	b := &bank{db: db, scratch: t.TempDir()}
	chores := []*chore{
		{name: "transfers", goroutines: 20, do: (*bank).transfer},
		{name: "audits", goroutines: 4, pause: 30 * time.Millisecond, do: (*bank).audit},
		{name: "reports", goroutines: 2, pause: 100 * time.Millisecond, do: (*bank).report},
		{name: "abandoned reads", goroutines: 2, pause: 30 * time.Millisecond, do: (*bank).abandon},
		{name: "schema changes", goroutines: 3, pause: 100 * time.Millisecond, do: (*bank).redefine},
		{name: "backups", goroutines: 1, pause: 500 * time.Millisecond, do: (*bank).backUp},
	}
	running, stop := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	for i, c := range chores {
		for j := range c.goroutines {
			workers.Go(func() { c.repeat(running, t, b, rand.New(rand.NewPCG(uint64(i), uint64(j)))) })
		}
	}
	peaks := watch(dir, *duration)
	stop()
	workers.Wait()
	for _, c := range chores {
		t.Logf("%s: %d done, %d cancelled", c.name, c.done.Load(), c.cancelled.Load())
	}
	judge(t, peaks)
	if err := errors.Join(verify(db), db.Close()); err != nil {
		t.Error(err)
	}
	awaitRelease(t, idle)
}

// repeat does the chore at least once. Every fifth time, its context ends within milliseconds.
func (c *chore) repeat(running context.Context, t *testing.T, b *bank, r *rand.Rand) {
	for round := 0; round == 0 || running.Err() == nil; round++ {
		patience := time.Hour
		if round%5 == 4 {
			patience = time.Duration(r.IntN(20_000)) * time.Microsecond
		}
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		err := c.do(b, ctx, r)
		cancel()
		switch {
		case err == nil:
			c.done.Add(1)
		case patience < time.Hour && isInterruption(err):
			c.cancelled.Add(1)
		default:
			t.Errorf("%s: %v", c.name, err)
			return
		}
		time.Sleep(c.pause)
	}
}

func isInterruption(err error) bool {
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		errors.Is(err, sql.ErrTxDone) || errors.Is(err, sql.ErrConnDone)
}

func (b *bank) transfer(ctx context.Context, r *rand.Rand) error {
	tx, err := b.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It may have committed.
	payer := r.IntN(accounts)
	_, err = tx.ExecContext(ctx, `
		UPDATE account SET balance = balance + $3 WHERE id = $2;
		UPDATE account SET balance = balance - $3 WHERE id = $1;
		INSERT INTO transfer (payer, amount) VALUES ($1, $3);
		DELETE FROM transfer WHERE id = last_insert_rowid() - 1000`,
		payer, r.IntN(accounts/10)*10+payer%10, r.IntN(120))
	if e, ok := errors.AsType[*riffle.Error](err); ok && e.Code == riffle.CodeCheck {
		return nil
	} else if err != nil {
		return err
	}
	return tx.Commit()
}

func (b *bank) audit(ctx context.Context, r *rand.Rand) error {
	return checkRegion(ctx, b.db, r.IntN(10))
}

// report finds the total by way of an outer join, a grouping and a window, which spill every other time.
func (b *bank) report(ctx context.Context, r *rand.Rand) error {
	conn, err := b.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer func() {
		_, _ = conn.ExecContext(context.Background(), "RESET debug_force_spill") // A cancel may have closed it.
		_ = conn.Close()
	}()
	var total int
	err = conn.QueryRowContext(ctx, `SET debug_force_spill = ?;
		SELECT max(running) FROM (
			SELECT sum(balance) OVER (ORDER BY paid, id) AS running
			FROM account LEFT JOIN (SELECT payer, sum(amount) AS paid FROM transfer GROUP BY payer) ON payer = id)`,
		r.IntN(2) == 0).Scan(&total)
	if err == nil && total != accounts*100 {
		return fmt.Errorf("the bank holds %d", total)
	}
	return err
}

func checkRegion(ctx context.Context, db *sql.DB, region int) error {
	var total int
	err := db.QueryRowContext(ctx, regionTotal, region).Scan(&total)
	if err == nil && total != accounts*10 {
		return fmt.Errorf("region %d holds %d", region, total)
	}
	return err
}

func (b *bank) abandon(ctx context.Context, r *rand.Rand) error {
	rows, err := b.db.QueryContext(ctx, "FROM account a JOIN account b USING (branch)")
	if err != nil {
		return err
	}
	for n := r.IntN(5000); n > 0 && rows.Next(); n-- {
	}
	return errors.Join(rows.Err(), rows.Close())
}

func (b *bank) redefine(ctx context.Context, r *rand.Rand) error {
	scripts := []string{
		"CREATE INDEX IF NOT EXISTS by_branch ON account (branch, balance)",
		"DROP INDEX IF EXISTS by_branch",
		"ALTER TABLE account ADD COLUMN IF NOT EXISTS note TEXT DEFAULT 'none'",
		"ALTER TABLE account DROP COLUMN IF EXISTS note",
		"ALTER TABLE account ALTER COLUMN balance TYPE BIGINT USING balance + 0",
		"CREATE OR REPLACE TABLE report AS FROM account, range(4) ORDER BY balance",
		"CREATE OR REPLACE TEMP TABLE notes AS FROM account",
		"VACUUM",
	}
	_, err := b.db.ExecContext(ctx, scripts[r.IntN(len(scripts))])
	return err
}

func (b *bank) backUp(ctx context.Context, _ *rand.Rand) error {
	dir := filepath.Join(b.scratch, "copy")
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := riffle.Backup(ctx, b.db, dir); err != nil {
		return err
	}
	copied, err := sql.Open("riffle", dir)
	if err != nil {
		return err
	}
	return errors.Join(verify(copied), copied.Close())
}

func verify(db *sql.DB) error {
	var verdict string
	err := db.QueryRow("PRAGMA integrity_check").Scan(&verdict)
	if err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	for region := 0; region < 10 && err == nil; region++ {
		err = checkRegion(context.Background(), db, region)
	}
	return err
}
