package window

import (
	"testing"

	"github.com/riffledb/riffle/vexec/aggregate"
	"github.com/riffledb/riffle/vexec/internal/rowtest"
	"github.com/riffledb/riffle/vexec/order"
	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
)

func BenchmarkWindow(b *testing.B) {
	cases := []struct {
		name, function string
		frame          Frame
	}{
		{"lag", "lag", Frame{}},
		{"whole", "avg", Frame{End: UnboundedFollowing}},
		{"running", "sum", Frame{End: CurrentRow}},
		{"sliding", "sum", Frame{Unit: Rows, Start: Preceding, End: CurrentRow}},
		{"median", "quantile_disc", Frame{Unit: Rows, Start: Preceding, End: CurrentRow}},
	}
	columns := []rowtest.Column{
		{Type: types.Varchar, Distinct: 1000}, {Type: types.BigInt, Distinct: 1 << 20},
		{Type: types.Boolean, Distinct: 2},
	}
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			args, half := []aggregate.Arg{{Type: types.BigInt}}, types.NewDouble(0.5)
			if c.function == "quantile_disc" {
				args = append(args, aggregate.Arg{Type: types.Double, Constant: &half})
			}
			f, err := Resolve(c.function, args)
			if err != nil {
				b.Fatal(err)
			}
			call := Call{Func: f, Args: []int{1}, Filter: aggregate.NoFilter, Frame: c.frame, Start: 2}
			rowtest.Benchmark(b, 1<<20, columns, func(input pipeline.Node, columnTypes []types.Type) pipeline.Node {
				return &Window{
					Input: input, Types: columnTypes, Partition: []int{0}, Order: []order.Key{{Column: 1}},
					Calls: []Call{call},
				}
			})
		})
	}
}
