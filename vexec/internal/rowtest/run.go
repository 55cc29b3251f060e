package rowtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// A Setting is a way to run a node.
type Setting struct {
	Threads int
	Spill   bool
	Limit   int64 // of memory; zero for plenty
}

// Settings take the paths for one worker, two and more, and the disk.
var Settings = []Setting{{Threads: 1}, {Threads: 2}, {Threads: 4}, {Threads: 3, Spill: true}}

func (s Setting) run(ctx context.Context, t testing.TB, node pipeline.Node, sink pipeline.Sink) error {
	t.Helper()
	if s.Limit == 0 {
		s.Limit = 1 << 30
	}
	pool := memory.NewPool(s.Limit)
	defer pool.Close()
	x := &pipeline.Execution{
		Context: ctx, Threads: s.Threads, Memory: pool.NewAccount(), SpillDir: t.TempDir(), ForceSpill: s.Spill,
	}
	defer x.Memory.Close()
	err := node.Run(x, pipeline.InOrder(sink))
	if held := x.Memory.Held(); held != 0 {
		t.Errorf("%+v: the node still holds %d bytes after it ended with %v", s, held, err)
	}
	return err
}

// Try returns the rows of node, and fails the test if the node keeps any memory.
func (s Setting) Try(t testing.TB, node pipeline.Node) (rows []Row, err error) {
	t.Helper()
	err = s.run(t.Context(), t, node, func(b *vector.Batch) error {
		if b.N < 1 || b.N > vector.BatchRows {
			return fmt.Errorf("a batch has %d rows", b.N)
		}
		for i := range b.N {
			row := make(Row, len(b.Cols))
			for column, v := range b.Cols {
				row[column] = v.Value(i).Clone()
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}

// Run is like [Setting.Try], and fails the test on an error.
func (s Setting) Run(t testing.TB, node pipeline.Node) []Row {
	t.Helper()
	rows, err := s.Try(t, node)
	if err != nil {
		t.Fatalf("%+v: %v", s, err)
	}
	return rows
}

// Expect fails the test unless node gives want, in that order if ordered is set.
func (s Setting) Expect(t testing.TB, node pipeline.Node, want []Row, ordered bool) {
	t.Helper()
	got, wanted := Spell(s.Run(t, node), ordered), Spell(want, ordered)
	for i := range min(len(got), len(wanted)) {
		if got[i] != wanted[i] {
			t.Fatalf("%+v: row %d of %d is\n%q, want\n%q of %d", s, i, len(got), got[i], wanted[i], len(wanted))
		}
	}
	if len(got) != len(wanted) {
		t.Fatalf("%+v: %d rows, want %d", s, len(got), len(wanted))
	}
}

// Spell returns rows as text, which is sorted unless they are ordered.
func Spell(rows []Row, ordered bool) []string {
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = row.String()
	}
	if !ordered {
		slices.Sort(lines)
	}
	return lines
}

// ExpectCleanFailures stops node, which must give many rows, with a failing
// consumer, a cancel and each of a range of memory limits. It must report each
// cause and keep no memory.
func ExpectCleanFailures(t *testing.T, node pipeline.Node) {
	t.Helper()
	refusal := errors.New("the consumer failed")
	for _, s := range Settings {
		if err := s.run(t.Context(), t, node, func(*vector.Batch) error { return refusal }); !errors.Is(err, refusal) {
			t.Errorf("%+v: a failing consumer gave %v", s, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		err := s.run(ctx, t, node, func(*vector.Batch) error {
			cancel()
			return nil
		})
		if cancel(); fault.CodeOf(err) != fault.Canceled {
			t.Errorf("%+v: a cancel gave %v", s, err)
		}
		for s.Limit = 1 << 10; s.Limit < 2<<20; s.Limit *= 2 {
			err := s.run(t.Context(), t, node, func(*vector.Batch) error { return nil })
			if err != nil && fault.CodeOf(err) != fault.OutOfMemory {
				t.Errorf("%+v: %v", s, err)
			}
		}
	}
}
