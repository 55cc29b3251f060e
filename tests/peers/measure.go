package main

import (
	"context"
	"fmt"
	"os"
	"runtime/pprof"
	"slices"
	"time"
)

// A benchmark is one row of a report.
type benchmark struct {
	name string
	// check compares Riffle's outcome with its peer's.
	check func(context.Context) error
	// entrants are Riffle, its peer, and then perhaps each of them without filters.
	entrants []entrant
}

// An entrant is one engine's way through a benchmark.
type entrant struct {
	name    string
	prepare func(context.Context) error // runs before each run, outside the timing; may be nil
	run     func(context.Context) error
}

func (e entrant) time(ctx context.Context) (time.Duration, error) {
	if e.prepare != nil {
		if err := e.prepare(ctx); err != nil {
			return 0, err
		}
	}
	start := time.Now()
	err := e.run(ctx)
	return time.Since(start), err
}

// measure checks and times the chosen benchmarks, and prints each row as it is known.
func (c *config) measure(ctx context.Context, title string, all []benchmark) (err error) {
	all = slices.DeleteFunc(all, func(b benchmark) bool { return !c.wants(b.name) })
	if len(all) == 0 {
		return fmt.Errorf("%s has no case %q", title, c.only)
	}
	if c.profile != "" {
		file, createErr := os.Create(c.profile)
		if createErr != nil {
			return createErr
		}
		defer closeInto(&err, file)
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	r := newReport(title, c.timed(all[0]))
	for _, b := range all {
		medians, err := c.medians(ctx, b)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.add(b.name, medians, err)
	}
	return r.finish(c.chart)
}

func (c *config) timed(b benchmark) []entrant {
	switch {
	case c.check:
		return nil
	case c.alone:
		return b.entrants[:1]
	}
	return b.entrants
}

// medians alternates the entrants, so that a drift in the machine's speed falls
// on all alike. The first round only warms them.
func (c *config) medians(ctx context.Context, b benchmark) ([]time.Duration, error) {
	if !c.alone {
		if err := b.check(ctx); err != nil {
			return nil, err
		}
	}
	entrants := c.timed(b)
	times := make([][]time.Duration, len(entrants))
	for range c.runs + 1 {
		for i, e := range entrants {
			elapsed, err := e.time(ctx)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", e.name, err)
			}
			times[i] = append(times[i], elapsed)
		}
	}
	var medians []time.Duration
	for _, runs := range times {
		medians = append(medians, slices.Sorted(slices.Values(runs[1:]))[c.runs/2])
	}
	return medians, nil
}
