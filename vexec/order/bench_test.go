package order

import (
	"testing"

	"github.com/riffledb/riffle/vexec/internal/rowtest"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
)

func BenchmarkSort(b *testing.B) {
	for _, t := range []types.Type{types.BigInt, types.Double, types.Varchar} {
		b.Run(t.String(), func(b *testing.B) {
			columns := []rowtest.Column{{Type: t, Distinct: 1 << 40}}
			rowtest.Benchmark(b, 2<<20, columns, func(input pipeline.Node, columnTypes []types.Type) pipeline.Node {
				return &Sort{Input: input, Types: columnTypes, Keys: []Key{{}}, Output: []int{0}}
			})
		})
	}
}
