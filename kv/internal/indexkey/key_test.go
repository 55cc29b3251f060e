package indexkey

import (
	"bytes"
	"cmp"
	"math"
	"testing"

	"github.com/riffledb/riffle/vexec/types"
)

var integers = []int64{math.MinInt64, -65537, -257, -256, -2, -1, 0, 1, 255, 256, 1 << 40, math.MaxInt64}

func ascending[T any](t types.Type, value func(types.Type, T) types.Value, natives ...T) (values []types.Value) {
	for _, native := range natives {
		values = append(values, value(t, native))
	}
	return append(values, types.NullOf(t))
}

func TestKeysSortAsValuesDo(t *testing.T) {
	double := func(_ types.Type, f float64) types.Value { return types.NewDouble(f) }
	for _, values := range [][]types.Value{
		ascending(types.BigInt, types.NewInt64, integers...),
		ascending(types.Double, double, math.Inf(-1), -1.5, -5e-324, 0, 5e-324, 2, math.Inf(1), math.NaN()),
		ascending(types.Blob, types.NewString,
			"", "\x00", "\x00\x00", "\x00\x01", "\x01", "a", "a\x00", "a\xfe", "\xff"),
		ascending(types.HugeInt, types.NewInt128,
			types.Int128{Hi: -2}, types.Int128From(-1), types.Int128{}, types.Int128{Hi: 1}),
	} {
		for i, a := range values {
			// What follows a key must not change its order, nor be taken for a part of it.
			key := Append(nil, a)
			if followed := Append(bytes.Clone(key), values[0]); HasNull(followed) != a.IsNull() {
				t.Errorf("HasNull is wrong for %v", a)
			}
			for j, b := range values[i+1:] {
				if bytes.Compare(append(key, End), Append(nil, b)) != cmp.Compare(i, i+1+j) {
					t.Errorf("%q does not sort before %q", a, b)
				}
			}
		}
	}
}

func TestEqualValuesShareAKey(t *testing.T) {
	month := types.Int128{Hi: 30 * 86400e6, Lo: 1 << 32}
	for _, pair := range [][2]types.Value{
		{types.NewDouble(0), types.NewDouble(math.Copysign(0, -1))},
		{types.NewInt128(types.Interval, month), types.NewInt128(types.Interval, types.Int128{Hi: month.Hi, Lo: 30})},
	} {
		if !bytes.Equal(Append(nil, pair[0]), Append(nil, pair[1])) {
			t.Errorf("%v and %v differ", pair[0], pair[1])
		}
	}
}

func TestIntegerRangeAgreesWithByteOrder(t *testing.T) {
	bounds := [][]byte{nil, {Null}, {End}}
	for _, n := range integers {
		bounds = append(bounds, AppendInteger(nil, n), append(AppendInteger(nil, n), End))
	}
	for _, start := range bounds {
		for _, end := range bounds {
			low, high, ok := IntegerRange(start, end)
			for _, n := range integers {
				entry := AppendRowID(AppendInteger(nil, n), 1<<46)
				want := bytes.Compare(start, entry) <= 0 && bytes.Compare(entry, end) < 0
				if _, id := Split(entry); id != 1<<46 || want != (ok && low <= n && n <= high) {
					t.Errorf("from %x up to %x is %d to %d (%v), which is wrong about %d", start, end, low, high, ok, n)
				}
			}
		}
	}
}
