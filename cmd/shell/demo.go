package main

import (
	"context"
	"fmt"
	"math"
	"time"
)

// demoFacts is the number of rows of the demo's large table.
var demoFacts = 6_000_000

// demoSchema scatters its keys with multiplications, so that no block of sales can be skipped whole.
const demoSchema = `
CREATE TABLE products AS
SELECT i AS id, 'product ' || i AS name, i * 7919 %% 499 AS brand FROM generate_series(0, 499999) AS g(i);
CREATE TABLE shops AS
SELECT i AS id, 'region ' || i %% 5 AS region FROM generate_series(0, 999) AS g(i);
CREATE TABLE sales AS
SELECT i * 2654435761 %% 4294967291 %% 500000 AS product, i * 40503 %% 65521 %% 1000 AS shop,
       1 + i %% 7 AS units, 100 + i * 31 %% 9900 AS cents
FROM generate_series(1, %d) AS g(i)`

const demoQuery = `SELECT h.region, count(*) AS sales, sum(s.units * s.cents) AS cents
FROM sales s
JOIN products p ON p.id = s.product
JOIN shops h ON h.id = s.shop
WHERE p.brand = 42
GROUP BY h.region
ORDER BY h.region`

// demo shows what runtime filters do for a star join.
func (s *shell) demo(ctx context.Context) error {
	if err := s.printf("Making a star schema of %d sales, 500000 products and 1000 shops…\n", demoFacts); err != nil {
		return err
	}
	if _, err := s.conn.ExecContext(ctx, fmt.Sprintf(demoSchema, demoFacts)); err != nil {
		return err
	}
	off, err := s.timeDemo(ctx, false)
	if err != nil {
		return err
	}
	on, err := s.timeDemo(ctx, true)
	if err != nil {
		return err
	}
	if err := s.show(ctx, "\n"+demoQuery+";\n", demoQuery); err != nil {
		return err
	}
	if err := s.show(ctx, "\nIts analyzed plan, with filters on:\n", "EXPLAIN ANALYZE "+demoQuery); err != nil {
		return err
	}
	return s.printf("\nRuntime filters off: %9s\nRuntime filters on:  %9s  (%.1f times as fast)\n",
		milliseconds(off), milliseconds(on), off.Seconds()/on.Seconds())
}

func (s *shell) show(ctx context.Context, heading, statement string) error {
	if err := s.printf("%s\n", heading); err != nil {
		return err
	}
	return s.execute(ctx, statement)
}

// timeDemo gives the best of several runs, as the first one fills the cache.
func (s *shell) timeDemo(ctx context.Context, filters bool) (time.Duration, error) {
	if _, err := s.conn.ExecContext(ctx, fmt.Sprint("SET dynamicFilter.enabled = ", filters)); err != nil {
		return 0, err
	}
	best := time.Duration(math.MaxInt64)
	for range 5 {
		start := time.Now()
		if _, err := s.lookUp(ctx, demoQuery); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start))
	}
	return best, nil
}
