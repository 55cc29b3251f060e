package types

import (
	"cmp"
	"math"
	"math/bits"
)

// An Int128 is a signed 128-bit integer, laid out as Arrow lays one out.
type Int128 struct {
	Lo uint64
	Hi int64
}

// The ends of the range of an Int128.
var (
	MinInt128 = Int128{Hi: math.MinInt64}
	MaxInt128 = Int128{Lo: math.MaxUint64, Hi: math.MaxInt64}
)

// Int128From widens n.
func Int128From(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// Int128FromFloat returns f without its fraction, if that fits.
func Int128FromFloat(f float64) (Int128, bool) {
	size := math.Abs(f)
	if !(size < 0x1p127) {
		return Int128{}, false
	}
	n := Int128{Lo: uint64(math.Mod(size, 0x1p64)), Hi: int64(size / 0x1p64)}
	return n.negateIf(f < 0), true
}

// Compare returns -1, 0 or 1 as a is below, equal to or above b.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Less reports whether a is below b.
func (a Int128) Less(b Int128) bool {
	_, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	_, borrow = bits.Sub64(uint64(a.Hi)^1<<63, uint64(b.Hi)^1<<63, borrow)
	return borrow != 0
}

// IsZero reports whether a is zero.
func (a Int128) IsZero() bool { return a == Int128{} }

// Sign returns -1, 0 or 1.
func (a Int128) Sign() int { return a.Compare(Int128{}) }

// IsInt64 reports whether a fits an int64.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Int64 returns the low 64 bits of a.
func (a Int128) Int64() int64 { return int64(a.Lo) }

// Float64 returns a as a float64.
func (a Int128) Float64() float64 {
	if a.IsInt64() {
		return float64(a.Int64())
	}
	size := a.Abs()
	return math.Copysign(float64(uint64(size.Hi))*0x1p64+float64(size.Lo), float64(a.Hi))
}

// Add returns a+b, which wraps around.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Sub returns a-b, which wraps around.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Mul returns a*b, which wraps around.
func (a Int128) Mul(b Int128) Int128 {
	hi, lo := bits.Mul64(a.Lo, b.Lo)
	return Int128{Lo: lo, Hi: int64(hi) + a.Hi*int64(b.Lo) + int64(a.Lo)*b.Hi}
}

// Mul64 returns the whole product of a and b.
func Mul64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// Neg returns -a. The negative of MinInt128 is itself.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the size of a. That of MinInt128 is itself, which is right if read as unsigned.
func (a Int128) Abs() Int128 { return a.negateIf(a.Hi < 0) }

func (a Int128) negateIf(negative bool) Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

// AddChecked returns a+b, and whether it fits.
func (a Int128) AddChecked(b Int128) (Int128, bool) {
	sum := a.Add(b)
	return sum, (a.Hi^sum.Hi)&(b.Hi^sum.Hi) >= 0
}

// SubChecked returns a-b, and whether it fits.
func (a Int128) SubChecked(b Int128) (Int128, bool) {
	diff := a.Sub(b)
	return diff, (a.Hi^b.Hi)&(a.Hi^diff.Hi) >= 0
}

// MulChecked returns a*b, and whether it fits.
func (a Int128) MulChecked(b Int128) (Int128, bool) {
	if a.IsInt64() && b.IsInt64() {
		return Mul64(a.Int64(), b.Int64()), true
	}
	large, small := a.Abs(), b.Abs()
	if small.Hi != 0 {
		large, small = small, large
	}
	carry, lo := bits.Mul64(large.Lo, small.Lo)
	over, hi := bits.Mul64(uint64(large.Hi), small.Lo)
	hi, carry = bits.Add64(hi, carry, 0)
	negative := a.Hi^b.Hi < 0
	size := Int128{Lo: lo, Hi: int64(hi)}
	fits := small.Hi == 0 && over|carry == 0 && (size.Hi >= 0 || negative && size == MinInt128)
	return size.negateIf(negative), fits
}

// QuoRem divides a by b, which is not zero, toward zero. MinInt128 over -1 wraps around.
func (a Int128) QuoRem(b Int128) (quo, rem Int128) {
	quo, rem = a.Abs().quoRemUnsigned(b.Abs())
	return quo.negateIf(a.Hi^b.Hi < 0), rem.negateIf(a.Hi < 0)
}

// QuoRounded divides a by b, which is not zero, and rounds halves away from zero.
func (a Int128) QuoRounded(b Int128) Int128 {
	divisor := b.Abs()
	quo, rem := a.Abs().quoRemUnsigned(divisor)
	if !rem.lessUnsigned(divisor.Sub(rem)) {
		quo = quo.Add(Int128From(1))
	}
	return quo.negateIf(a.Hi^b.Hi < 0)
}

func (a Int128) lessUnsigned(b Int128) bool {
	return uint64(a.Hi) < uint64(b.Hi) || a.Hi == b.Hi && a.Lo < b.Lo
}

func (a Int128) quoRemUnsigned(b Int128) (quo, rem Int128) {
	hi := uint64(a.Hi)
	if b.Hi == 0 {
		if hi >= b.Lo {
			quo.Hi, hi = int64(hi/b.Lo), hi%b.Lo
		}
		quo.Lo, rem.Lo = bits.Div64(hi, a.Lo, b.Lo)
		return quo, rem
	}
	// Dividing by the top 64 bits of b gives a quotient that is right or one too large.
	shift := bits.LeadingZeros64(uint64(b.Hi))
	top := uint64(b.Hi)<<shift | b.Lo>>(64-shift)
	guess, _ := bits.Div64(hi>>1, hi<<63|a.Lo>>1, top)
	quo.Lo = max(guess>>(63-shift), 1) - 1
	rem = a.Sub(b.Mul(quo))
	if !rem.lessUnsigned(b) {
		quo.Lo++
		rem = rem.Sub(b)
	}
	return quo, rem
}

// String returns a in decimal digits.
func (a Int128) String() string { return string(AppendDecimal(nil, a, 0)) }
