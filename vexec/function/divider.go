package function

import (
	"math/bits"

	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A divider divides by one number above 1, with a multiplication by its reciprocal.
type divider struct {
	divisor    int64
	reciprocal uint64
	shift      uint
}

func newDivider(divisor int64) divider {
	shift := uint(bits.Len64(uint64(divisor-1)) - 1)
	reciprocal, _ := bits.Div64(1<<shift, 0, uint64(divisor))
	return divider{divisor: divisor, reciprocal: reciprocal + 1, shift: shift}
}

// quotient rounds toward zero.
func (d divider) quotient(n int64) int64 {
	sign := n >> 63
	high, _ := bits.Mul64(uint64((n^sign)-sign), d.reciprocal)
	return (int64(high>>(d.shift&63)) ^ sign) - sign
}

// rounded rounds halves away from zero.
func (d divider) rounded(n int64) int64 {
	quo, sign := d.quotient(n), n>>63
	rest := ((n - quo*d.divisor) ^ sign) - sign
	return quo + (sign|1)&((d.divisor-rest-1-rest)>>63)
}

// divideByConstant returns a kernel for a division of type t whose second argument is divisor.
func divideByConstant(t types.Type, divisor int64, remainder bool) Kernel {
	d := newDivider(divisor)
	return func(out *vector.Vector, args []*vector.Vector, n int) error {
		dst, _ := begin[int64](out, t, args, n)
		values, d := vector.Values[int64](args[0])[:len(dst)], d
		if remainder {
			for i, value := range values {
				dst[i] = value - d.quotient(value)*d.divisor
			}
			return nil
		}
		for i, value := range values {
			dst[i] = d.quotient(value)
		}
		return nil
	}
}
