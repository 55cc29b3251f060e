package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func toBig(n Int128) *big.Int {
	wide := new(big.Int).Lsh(big.NewInt(n.Hi), 64)
	return wide.Add(wide, new(big.Int).SetUint64(n.Lo))
}

// randomInt128 is as likely to have any number of bits, and often lies next to a power of two.
func randomInt128(rng *rand.Rand) Int128 {
	n := Int128{Lo: rng.Uint64(), Hi: rng.Int64()}
	if rng.IntN(3) == 0 {
		n = MaxInt128
	}
	if shift := rng.IntN(128); shift >= 64 {
		n = Int128From(n.Hi >> (shift - 64))
	} else {
		n = Int128{Lo: n.Lo>>shift | uint64(n.Hi)<<(64-shift), Hi: n.Hi >> shift}
	}
	return n.Add(Int128From(rng.Int64N(3))).negateIf(rng.IntN(2) == 0)
}

func TestInt128AgreesWithBig(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	least, greatest := toBig(MinInt128), toBig(MaxInt128)
	for range 50_000 {
		a, b := randomInt128(rng), randomInt128(rng)
		x, y := toBig(a), toBig(b)
		check := func(name string, op func(a, b Int128) (Int128, bool), want *big.Int) {
			got, ok := op(a, b)
			if fits := want.Cmp(least) >= 0 && want.Cmp(greatest) <= 0; ok != fits || ok && toBig(got).Cmp(want) != 0 {
				t.Fatalf("%v %s %v = %v, %v; want %v", x, name, y, got, ok, want)
			}
		}
		check("+", Int128.AddChecked, new(big.Int).Add(x, y))
		check("-", Int128.SubChecked, new(big.Int).Sub(x, y))
		check("*", Int128.MulChecked, new(big.Int).Mul(x, y))
		if a.String() != x.String() || a.Less(b) != (x.Cmp(y) < 0) || a.Digits() != len(new(big.Int).Abs(x).String()) {
			t.Fatalf("%v and %v print, compare or count their digits wrongly", x, y)
		}
		if parsed, ok := ParseExact(x.String(), HugeInt); !ok || parsed != a {
			t.Fatalf("%v reads as %v, %v", x, parsed, ok)
		}
		if b.IsZero() || a == MinInt128 && b == Int128From(-1) {
			continue
		}
		quo, rem := a.QuoRem(b)
		wantQuo, wantRem := new(big.Int).QuoRem(x, y, new(big.Int))
		rounded, _ := new(big.Int).SetString(new(big.Rat).SetFrac(x, y).FloatString(0), 10)
		if toBig(quo).Cmp(wantQuo) != 0 || toBig(rem).Cmp(wantRem) != 0 || toBig(a.QuoRounded(b)).Cmp(rounded) != 0 {
			t.Fatalf("%v / %v = %v rest %v, rounded %v", x, y, quo, rem, a.QuoRounded(b))
		}
	}
}
