package group

import (
	"testing"

	"github.com/riffledb/riffle/vexec/internal/rowtest"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
)

func BenchmarkGrouping(b *testing.B) {
	cases := []struct {
		name string
		key  rowtest.Column
	}{
		{"dense=4", rowtest.Column{Type: types.BigInt, Distinct: 4}},
		{"dense=200k", rowtest.Column{Type: types.BigInt, Distinct: 200_000}},
		{"clustered=500k", rowtest.Column{Type: types.BigInt, Distinct: 500_000, Rising: true}},
		{"sparse=200k", rowtest.Column{Type: types.BigInt, Distinct: 200_000, Extreme: true}},
		{"unique", rowtest.Column{Type: types.BigInt, Distinct: 1 << 40}},
		{"text=1k", rowtest.Column{Type: types.Varchar, Distinct: 1000}},
		{"text=unique", rowtest.Column{Type: types.Varchar, Distinct: 1 << 40}},
	}
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			columns := []rowtest.Column{c.key, {Type: types.BigInt, Distinct: 1000}}
			rowtest.Benchmark(b, 2<<20, columns, func(input pipeline.Node, columnTypes []types.Type) pipeline.Node {
				g := &Grouping{Input: input, Types: columnTypes, Keys: []int{0}}
				g.call(b, "sum", 1)
				g.call(b, "count")
				return g
			})
		})
	}
}
