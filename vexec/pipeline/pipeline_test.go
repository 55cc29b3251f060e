package pipeline

import (
	"errors"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A counter yields 0, 1, 2 and so on, in units of more batches than a worker may hold back.
type counter struct {
	units  int
	before func(unit int) error
}

const counterBatches, counterRows = maxHeldBatches + 5, 3

func (c counter) Run(x *Execution, out Consumer) error {
	return x.Produce(c.units, out, func(_ *Worker, next Operator) func(int) error {
		b := vector.NewBatch(1)
		return func(unit int) error {
			if err := c.before(unit); err != nil {
				return err
			}
			for batch := range counterBatches {
				runtime.Gosched()
				b.N = counterRows
				for i, values := 0, vector.Reset[int64](b.Cols[0], types.BigInt, b.N); i < b.N; i++ {
					values[i] = int64((unit*counterBatches+batch)*counterRows + i)
				}
				if err := next.Push(b); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

func newExecution(t *testing.T) *Execution {
	return &Execution{Context: t.Context(), Threads: 4, Memory: memory.NewPool(1 << 26).NewAccount()}
}

func TestRowsKeepTheirOrder(t *testing.T) {
	input := counter{50, func(int) error { return nil }}
	var streamed []int64
	err := input.Run(newExecution(t), InOrder(func(b *vector.Batch) error {
		streamed = append(streamed, vector.Values[int64](b.Cols[0])...)
		return nil
	}))
	table, collectErr := Collect(newExecution(t), input, []types.Type{types.BigInt})
	if err := errors.Join(err, collectErr); err != nil {
		t.Fatal(err)
	}
	for name, got := range map[string][]int64{"InOrder": streamed, "Collect": vector.Values[int64](table.Column(0))} {
		for i := range input.units * counterBatches * counterRows {
			if i >= len(got) || got[i] != int64(i) {
				t.Fatalf("%s: row %d of %d is out of place", name, i, len(got))
			}
		}
	}
}

func TestHelpersServeEveryPipelineAndEnd(t *testing.T) {
	x := newExecution(t)
	for round := range 200 {
		if round%50 == 0 {
			time.Sleep(2 * lingerTime)
		}
		// Each unit waits for all the others, so none ends unless every worker has come.
		var arrived sync.WaitGroup
		arrived.Add(x.Threads)
		err := x.Each(x.Threads, func(*Worker, int) error {
			arrived.Done()
			arrived.Wait()
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if x.End(); x.helpers.lingering != 0 || len(x.helpers.jobs) != 0 {
		t.Errorf("%d helpers and %d jobs are left", x.helpers.lingering, len(x.helpers.jobs))
	}
}

func TestFailureStopsWaitingWorkers(t *testing.T) {
	failure := fault.New(fault.Conversion, "bad row")
	for want, fail := range map[fault.Code]func() error{
		fault.Conversion: func() error { return failure },
		fault.Internal:   func() error { panic("a bug") },
	} {
		input := counter{1000, func(unit int) error {
			if unit == 7 {
				return fail()
			}
			return nil
		}}
		rows := 0
		err := input.Run(newExecution(t), InOrder(func(b *vector.Batch) error { rows += b.N; return nil }))
		if fault.CodeOf(err) != want || rows > 7*counterBatches*counterRows {
			t.Errorf("got %d rows and error %v, want code %s and no row past the failure", rows, err, want)
		}
	}
}
