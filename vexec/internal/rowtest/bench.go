package rowtest

import (
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

type tableScan struct{ table *vector.Table }

func (s tableScan) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	return x.ProduceTable(s.table, out)
}

// Benchmark times, on all cores, the node that build puts over n random rows.
func Benchmark(b *testing.B, n int, columns []Column, build func(pipeline.Node, []types.Type) pipeline.Node) {
	pool := memory.NewPool(8 << 30)
	defer pool.Close()
	x := &pipeline.Execution{Context: b.Context(), Threads: runtime.GOMAXPROCS(0), Memory: pool.NewAccount()}
	defer x.Memory.Close()
	table, batch := vector.NewTable(x.Memory, typesOf(columns)), vector.NewBatch(len(columns))
	random := rand.New(rand.NewPCG(1, 1))
	for table.Len() < n {
		rows := min(vector.BatchRows, n-table.Len())
		for i, c := range columns {
			batch.Cols[i].Reset(c.Type, rows)
			for row := range rows {
				batch.Cols[i].Set(row, c.draw(random, table.Len()+row, n))
			}
		}
		if err := table.Append(batch.Cols, rows); err != nil {
			b.Fatal(err)
		}
	}
	node := build(tableScan{table}, typesOf(columns))
	discard := func(*pipeline.Worker) (pipeline.Operator, error) {
		return pipeline.Sink(func(*vector.Batch) error { return nil }), nil
	}
	run := func() {
		if err := node.Run(x, discard); err != nil {
			b.Fatal(err)
		}
	}
	run() // fills the pool with pages
	b.ReportAllocs()
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/row")
}
