package fuzz

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	riffle "github.com/riffledb/riffle/driver"
	"github.com/riffledb/riffle/tests/sqllogic"
)

const (
	dsn = ":memory:?external_access=false&memory_limit=32MB&threads=2"
	// A statement may run until its context ends, and must then stop within the patience.
	timeout, patience = 250 * time.Millisecond, time.Minute
)

// A topic is the statements of one file, and a database with its tables.
type topic struct {
	statements [][]string
	schema     []string
	db         *sql.DB // nil until it is needed
}

// FuzzStatement runs text on the tables of a topic, after the mutations that a seed other than 0 picks.
func FuzzStatement(f *testing.F) {
	topics, functions := readTopics(f)
	for i, topic := range topics {
		// The others are reached as donors. Measuring the coverage of them all would take minutes.
		for j := 0; j < len(topic.statements); j += 8 {
			f.Add(uint8(i), strings.Join(topic.statements[j], " "), uint64(j+1))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string, seed uint64) {
		topic := topics[int(which)%len(topics)]
		if seed != 0 {
			m := mutator{rand.New(rand.NewPCG(seed, uint64(len(text)))), topic.statements, functions}
			text = m.mutate(text)
		}
		topic.check(t, text)
	})
}

var (
	mutations = flag.Int("mutations", 1500, "how many statements TestMutatedStatements runs")
	firstSeed = flag.Uint64("seed", 1, "the seed of its mutations")
)

// Without the cost of measuring coverage, this gets through many times more statements than FuzzStatement.
func TestMutatedStatements(t *testing.T) {
	topics, functions := readTopics(t)
	m, accepted := &mutator{random: rand.New(rand.NewPCG(*firstSeed, 0)), functions: functions}, 0
	for range *mutations {
		topic := pick(m, topics)
		if m.donors = topic.statements; topic.check(t, m.mutate(strings.Join(pick(m, m.donors), " "))) {
			accepted++
		}
	}
	if t.Logf("%d of %d statements ran to their end", accepted, *mutations); accepted < *mutations/10 {
		t.Error("too few statements get as far as running")
	}
}

var (
	longSeries = regexp.MustCompile(`(generate_series\(\d+, \d{3})\d+`)
	makesRows  = regexp.MustCompile(`^(CREATE|INSERT)`)
)

// readTopics also lists the functions that the files call.
func readTopics(tb testing.TB) (topics []*topic, functions []string) {
	paths, _ := filepath.Glob("../testdata/*/*.slt") // The pattern is well formed.
	for _, path := range paths {
		records, err := sqllogic.Read(path)
		if err != nil {
			tb.Fatal(err)
		}
		topic := &topic{}
		for _, record := range records {
			text := longSeries.ReplaceAllString(record.SQL, "$1")
			if makesRows.MatchString(text) && !record.Fails {
				topic.schema = append(topic.schema, text)
			}
			tokens := tokenize(strings.ReplaceAll(text, "CREATE TABLE", "CREATE OR REPLACE TABLE"))
			for i, token := range tokens[1:] {
				if token == "(" && isValue(tokens[i]) {
					functions = append(functions, tokens[i])
				}
			}
			topic.statements = append(topic.statements, tokens)
		}
		topics = append(topics, topic)
		tb.Cleanup(topic.close)
	}
	slices.Sort(functions)
	return topics, slices.Compact(functions)
}

func (p *topic) open(t *testing.T) {
	var err error
	if p.db, err = sql.Open(riffle.Name, dsn); err != nil {
		t.Fatal(err)
	}
	p.db.SetMaxIdleConns(0) // so that no setting outlasts its text
	for _, text := range p.schema {
		_, _ = p.db.Exec(text) // Some need a statement that is left out.
	}
}

func (p *topic) close() {
	if p.db != nil {
		_ = p.db.Close() // It holds nothing of worth.
		p.db = nil
	}
}

// check runs text in a transaction, which it rolls back, and reports whether the text succeeded.
func (p *topic) check(t *testing.T, text string) bool {
	if p.db == nil {
		p.open(t)
	}
	tx, err := p.db.Begin()
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- drain(tx, text) }()
	select {
	case err = <-ended:
	case <-time.After(timeout + patience):
		p.db = nil
		t.Fatalf("%s\nignores the end of its context", text)
	}
	if e, ok := errors.AsType[*riffle.Error](err); ok && e.Code == riffle.CodeInternal ||
		!ok && err != nil && !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("%s\n%v", text, err)
	}
	if tx.Rollback() != nil { // The text ended the transaction itself.
		p.close()
	}
	return err == nil
}

func drain(tx *sql.Tx, text string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	rows, err := tx.QueryContext(ctx, text)
	if err != nil {
		return err
	}
	for rows.Next() || rows.NextResultSet() {
	}
	return errors.Join(rows.Err(), rows.Close())
}
