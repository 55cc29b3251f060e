package function

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func rational(v types.Value) *big.Rat {
	r, _ := new(big.Rat).SetString(v.String())
	return r
}

func TestExactArithmeticAgreesWithBig(t *testing.T) {
	var values []types.Value
	for _, of := range sampleTypes {
		if of.IsExact() {
			values = append(values, samples(t, of)...)
		}
	}
	for symbol, op := range map[string]func(z, x, y *big.Rat) *big.Rat{
		"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul,
	} {
		for _, a := range values {
			for _, b := range values {
				checkArithmetic(t, symbol, a, b, op(new(big.Rat), rational(a), rational(b)))
			}
		}
	}
}

func checkArithmetic(t *testing.T, symbol string, a, b types.Value, exact *big.Rat) {
	s, err := Resolve(symbol, a.Type, b.Type)
	if err != nil {
		t.Fatal(err)
	}
	a, errA := CastValue(a, s.Args[0])
	b, errB := CastValue(b, s.Args[1])
	if errA != nil || errB != nil {
		return
	}
	want, fits := types.Parse(s.Result, exact.FloatString(int(s.Result.Scale)))
	for constant := range 3 {
		var out vector.Vector
		args := []*vector.Vector{vectorOf(a.Type, a), vectorOf(b.Type, b)}
		if constant < 2 {
			args[constant].SetConstant(args[constant].Value(0), 1)
		}
		if err := s.NewKernel(nil)(&out, args, 1); (err == nil) != fits || fits && out.Value(0) != want {
			t.Errorf("%s %s %s gives %s, %v; want %s", a, symbol, b, out.Value(0), err, exact.FloatString(10))
		}
	}
}

func TestTablesAgreeWithTheirFunctions(t *testing.T) {
	run := tabulated(date, integer, monthOf).scalar.NewKernel(nil)
	var in, out vector.Vector
	for _, first := range []int64{9000, 9000, 8900, 9000, 9500, 9500, -400_000, -400_000, 9000} {
		days := vector.Reset[int64](&in, types.Date, vector.BatchRows)
		want := make([]int64, len(days))
		for i := range days {
			days[i] = first + int64(i*7%600)
			want[i] = monthOf(days[i])
		}
		if err := run(&out, []*vector.Vector{&in}, len(days)); err != nil ||
			!slices.Equal(vector.Values[int64](&out), want) {
			t.Fatalf("wrong months from day %d on: %v", first, err)
		}
	}
}

func TestDividerAgreesWithDivision(t *testing.T) {
	rng := rand.New(rand.NewPCG(6, 6))
	for range 100_000 {
		divisor := max(pick(rng, []int64{rng.Int64(), math.MaxInt64, 1 << 62, 1<<62 + 1<<rng.IntN(62)})>>rng.IntN(63),
			2)
		n := pick(rng, []int64{int64(rng.Uint64()), math.MinInt64, math.MaxInt64, divisor / 2, -divisor}) >> rng.IntN(2)
		d, rounded := newDivider(divisor), types.Int128From(n).QuoRounded(types.Int128From(divisor)).Int64()
		if d.quotient(n) != n/divisor || d.rounded(n) != rounded {
			t.Fatalf("%d / %d gives %d, and rounded %d", n, divisor, d.quotient(n), d.rounded(n))
		}
	}
}
