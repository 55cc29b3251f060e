package sketch

import (
	"fmt"
	"math"
	"testing"

	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func TestEstimateOfOverlappingHalves(t *testing.T) {
	for _, value := range []func(n int) types.Value{
		func(n int) types.Value { return types.NewInt64(types.BigInt, int64(n)) },
		func(n int) types.Value { return types.NewDouble(float64(n) / 4) },
		func(n int) types.Value { return types.NewInt128(types.HugeInt, types.Int128{Hi: int64(n)}) },
		func(n int) types.Value { return types.NewString(types.Varchar, fmt.Sprint(n)) },
	} {
		for _, distinct := range []int{0, 3, 51, 3000, 90_000} {
			var halves [2]Sketch
			var v vector.Vector
			for half := range halves {
				v.Reset(value(0).Type, distinct*2/3+1)
				for i := range v.Len() {
					v.Set(i, value(half*distinct/3+i))
				}
				v.SetNull(v.Len() - 1)
				halves[half].Add(&v)
			}
			halves[0].Merge(&halves[1])
			if got := halves[0].Estimate(); math.Abs(float64(got)-float64(distinct)) > 0.07*float64(distinct) {
				t.Errorf("%v: got %d, want about %d", v.Type, got, distinct)
			}
		}
	}
}
