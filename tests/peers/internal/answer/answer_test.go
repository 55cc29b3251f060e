package answer

import (
	"math"
	"testing"
)

func TestCompare(t *testing.T) {
	decimal := func(s string) Value { return valueOf(s, "DECIMAL(38,2)") }
	plain := func(v any) Value { return valueOf(v, "") }
	for _, c := range []struct {
		a, b Value
		same bool
	}{
		{decimal("10.00"), plain(int32(10)), true},
		{decimal("9007199254740993.01"), decimal("9007199254740993.02"), false},
		{decimal("0.30"), plain(0.30000000000000004), true},
		{plain(1.0), plain(1.000001), false},
		{plain(math.NaN()), plain(math.NaN()), true},
		{plain(math.Inf(1)), plain(1e308), false},
		{plain("1"), plain(1), false},
		{plain(nil), plain(""), false},
	} {
		if same := Diff(Rows{{c.a}}, Rows{{c.b}}) == nil; same != c.same {
			t.Errorf("%v and %v: same = %v", c.a, c.b, same)
		}
	}
	up, down := Rows{{plain(1)}, {plain(2)}}, Rows{{plain(2)}, {plain(1)}}
	if Diff(up, down) == nil || DiffUnordered(up, down) != nil || DiffUnordered(up, down[:1]) == nil {
		t.Error("the order or the number of rows is misjudged")
	}
}
