package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The multipliers of kernel's hash.go.
const (
	mixFactor     = 0xd6e8feb86659fd93
	combineFactor = 0x9e3779b97f4a7c15
)

// Steps, in 64-bit elements. A reduction keeps several registers busy, and leaves its lanes for Go to fold.
const (
	mapStep    = 8
	reduceStep = 16
)

func (x isa) hash(name string, combine bool) {
	x.function(name, "func(dst *uint64, vals *int64, n int)", func() {
		dst, vals, factor := param("dst"), param("vals"), x.constant(mixFactor)
		var earlier vec
		if combine {
			earlier = x.constant(combineFactor)
		}
		fold := func(v vec) vec { return x.xor(v, x.right(v, 32)) }
		x.each(mapStep, func(i reg.Register, _, offset int) {
			v := x.load(at(vals, i, 8, offset))
			if combine {
				v = x.add(v, x.mul(x.load(at(dst, i, 8, offset)), earlier))
			}
			x.move(fold(x.mul(fold(x.mul(fold(v), factor)), factor)), at(dst, i, 8, offset))
		})
	})
}

// measure adds the magnitudes of values to size.
func (x isa) measure(size, values vec) {
	x.pick(build.VPOR, build.VPORQ)(x.xor(values, x.signs(values)), size, size)
}

// storeOr returns the union of the lanes of v as the result of the given number.
func (x isa) storeOr(v vec, result int) {
	if x.wide() {
		v = x.or(v, x.apply(build.VSHUFI64X2, operand.U8(0b01_00_11_10), v, v))
	}
	v = x.or(v, x.apply(build.VPERMQ, operand.U8(0b01_00_11_10), v))
	v = x.or(v, x.apply(build.VPERMQ, operand.U8(0b10_11_00_01), v))
	r := build.GP64()
	build.VMOVQ(v.AsX(), r)
	build.Store(r, build.ReturnIndex(result))
}

func (x isa) arithmetic(name string, operation binary) {
	x.function(name, "func(dst, a, b *int64, n int) (sizeA, sizeB uint64)", func() {
		dst, a, b, sizeA, sizeB := param("dst"), param("a"), param("b"), x.zero(), x.zero()
		x.each(mapStep, func(i reg.Register, _, offset int) {
			left, right := x.load(at(a, i, 8, offset)), x.load(at(b, i, 8, offset))
			x.move(operation(left, right), at(dst, i, 8, offset))
			x.measure(sizeA, left)
			x.measure(sizeB, right)
		})
		x.storeOr(sizeA, 0)
		x.storeOr(sizeB, 1)
	})
}

func (x isa) affine() {
	x.function("affine", "func(dst, a *int64, n int, mul, add int64) (size uint64)", func() {
		dst, a, size := param("dst"), param("a"), x.zero()
		mul, add := x.broadcast(param("mul")), x.broadcast(param("add"))
		x.each(mapStep, func(i reg.Register, _, offset int) {
			values := x.load(at(a, i, 8, offset))
			x.move(x.add(x.mul(values, mul), add), at(dst, i, 8, offset))
			x.measure(size, values)
		})
		x.storeOr(size, 0)
	})
}

// divide converts by adding each integer to the fraction bits of a double whose last bit is worth 1.
func (x isa) divide() {
	x.function("divide", "func(dst *float64, vals *int64, n int, divisorBits uint64)", func() {
		dst, vals := param("dst"), param("vals")
		divisor, carrier := x.broadcast(param("divisorBits")), x.constant(math.Float64bits(3<<51))
		x.each(mapStep, func(i reg.Register, _, offset int) {
			converted := x.apply(build.VSUBPD, carrier, x.add(x.load(at(vals, i, 8, offset)), carrier))
			x.move(x.apply(build.VDIVPD, divisor, converted), at(dst, i, 8, offset))
		})
	})
}

func (x isa) progression() {
	x.function("progression", "func(dst *int64, n int, first, step int64)", func() {
		dst, step := param("dst"), x.broadcast(param("step"))
		rows := x.apply(build.VPMOVZXWQ, pointee(table("firstRows"), 0))
		values := x.add(x.broadcast(param("first")), x.mul(rows, step))
		stride := x.mul(x.constant(uint64(x.lanes())), step)
		x.each(mapStep, func(i reg.Register, _, offset int) {
			x.move(values, at(dst, i, 8, offset))
			build.VPADDQ(stride, values, values)
		})
	})
}

const reduceSignature = "func(vals *int64, n int, first, second *[16]int64)"

// reduce updates each lane of the two arrays with every sixteenth value.
func (x isa) reduce(update func(first, second, values vec)) {
	vals, first, second := param("vals"), param("first"), param("second")
	var firsts, seconds []vec
	for offset := 0; offset < 8*reduceStep; offset += x.bytes {
		firsts = append(firsts, x.load(pointee(first, offset)))
		seconds = append(seconds, x.load(pointee(second, offset)))
	}
	x.each(reduceStep, func(i reg.Register, part, offset int) {
		update(firsts[part], seconds[part], x.load(at(vals, i, 8, offset)))
	})
	for part := range firsts {
		x.move(firsts[part], pointee(first, part*x.bytes))
		x.move(seconds[part], pointee(second, part*x.bytes))
	}
}

// sum adds up the values, and their high halves each raised by 2^31.
func (x isa) sum() {
	x.function("sum", reduceSignature, func() {
		sign := x.constant(signBit)
		x.reduce(func(wrapped, highs, values vec) {
			build.VPADDQ(values, wrapped, wrapped)
			build.VPADDQ(x.right(x.xor(values, sign), 32), highs, highs)
		})
	})
}

func (x isa) minMax() {
	x.function("minMax", reduceSignature, func() {
		x.reduce(func(least, greatest, values vec) {
			if x.wide() {
				build.VPMINSQ(values, least, least)
				build.VPMAXSQ(values, greatest, greatest)
				return
			}
			build.VBLENDVPD(x.greater(least, values), values, least, least)
			build.VBLENDVPD(x.greater(values, greatest), values, greatest, greatest)
		})
	})
}

func prefetch() {
	build.TEXT("prefetchEach", build.NOSPLIT, "func(base, size uintptr, idx *uint32, n int)")
	build.Pragma("noescape")
	base, size, idx := param("base"), param("size"), param("idx")
	loop(1, func(i reg.Register) {
		offset := build.GP64()
		build.MOVL(at(idx, i, 4, 0), offset.As32())
		build.IMULQ(size, offset)
		build.PREFETCHT0(at(base, offset, 1, 0))
	})
	build.RET()
}

// sumByGroup keeps a register of sums for each group. vals moves on by stride bytes at each step.
func (x isa) sumByGroup(count int) {
	const signature = "func(lanes *[8][8]int64, groups *uint32, vals *int64, n, stride int)"
	x.function(fmt.Sprintf("sumBy%dGroups", count), signature, func() {
		lanes, groups, vals, stride := param("lanes"), param("groups"), param("vals"), param("stride")
		numbers, sums := make([]vec, count), make([]vec, count)
		for group := range count {
			numbers[group], sums[group] = x.constant(uint64(group)), x.zero()
		}
		loop(mapStep, func(i reg.Register) {
			for offset := 0; offset < 8*mapStep; offset += x.bytes {
				own, values := x.apply(build.VPMOVZXDQ, at(groups, i, 4, offset/2)), x.load(pointee(vals, offset))
				for group, sum := range sums {
					if belongs := x.equal(own, numbers[group]); x.wide() {
						build.VPADDQ(values, sum, belongs, sum)
					} else {
						build.VPADDQ(x.and(values, belongs.(vec)), sum, sum)
					}
				}
			}
			build.ADDQ(stride, vals)
		})
		for group, sum := range sums {
			x.move(sum, pointee(lanes, 64*group))
		}
	})
}
