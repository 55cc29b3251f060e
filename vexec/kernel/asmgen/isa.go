package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa emits vector operations for one instruction set. Lanes are 64 bits
// unless a name says otherwise, and each operation returns a new register.
type isa struct {
	name  string
	bytes int // in a register
}

type (
	op     = operand.Op
	vec    = reg.VecVirtual
	binary = func(a, b vec) vec
)

func (x isa) wide() bool { return x.bytes == 64 }

func (x isa) lanes() int { return x.bytes / 8 }

func (x isa) vec() vec {
	if x.wide() {
		return build.ZMM()
	}
	return build.YMM()
}

// function emits a whole function, whose name ends in that of the instruction set.
func (x isa) function(name, signature string, body func()) {
	build.TEXT(name+x.name, build.NOSPLIT, signature)
	build.Pragma("noescape")
	body()
	build.VZEROUPPER()
	build.RET()
}

func param(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// at addresses element index of an array whose elements have the given size, plus an offset in bytes.
func at(array, index reg.Register, size, offset int) operand.Mem {
	return operand.Mem{Base: array, Index: index, Scale: uint8(size), Disp: offset}
}

func pointee(pointer reg.Register, offset int) operand.Mem {
	return operand.Mem{Base: pointer, Disp: offset}
}

func zeroed() reg.GPVirtual {
	r := build.GP64()
	build.XORQ(r, r)
	return r
}

// loop runs body for i = 0, step, ... below the parameter n, and returns i.
func loop(step int, body func(i reg.Register)) reg.Register {
	n, i := param("n"), zeroed()
	build.Label("loop")
	body(i)
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, n)
	build.JB(operand.LabelRef("loop"))
	return i
}

// each runs body for every register's worth of step 64-bit elements, with its number and its offset in bytes.
func (x isa) each(step int, body func(i reg.Register, part, offset int)) {
	loop(step, func(i reg.Register) {
		for part := range step / x.lanes() {
			body(i, part, part*x.bytes)
		}
	})
}

// apply emits an instruction with its operands in the assembler's order, the destination last.
func (x isa) apply(instruction func(...op), operands ...op) vec {
	result := x.vec()
	instruction(append(operands, result)...)
	return result
}

// pick returns the form of an instruction that exists only with a lane size in AVX-512, and only without in AVX2.
func (x isa) pick(narrow func(a, b, c op), wide func(...op)) func(...op) {
	if x.wide() {
		return wide
	}
	return func(operands ...op) { narrow(operands[0], operands[1], operands[2]) }
}

func (x isa) move(from, to op) {
	if x.wide() {
		build.VMOVDQU64(from, to)
	} else {
		build.VMOVDQU(from, to)
	}
}

func (x isa) load(from op) vec {
	v := x.vec()
	x.move(from, v)
	return v
}

func (x isa) broadcast(r reg.Register) vec {
	low := build.XMM()
	build.VMOVQ(r, low)
	return x.apply(build.VPBROADCASTQ, low)
}

func (x isa) constant(n uint64) vec {
	r := build.GP64()
	build.MOVQ(operand.U64(n), r)
	return x.broadcast(r)
}

func (x isa) constant32(n uint32) vec { return x.constant(uint64(n)<<32 | uint64(n)) }

func (x isa) zero() vec {
	v := x.vec()
	x.pick(build.VPXOR, build.VPXORQ)(v, v, v)
	return v
}

func (x isa) add(a, b vec) vec { return x.apply(build.VPADDQ, b, a) }
func (x isa) sub(a, b vec) vec { return x.apply(build.VPSUBQ, b, a) }
func (x isa) and(a, b vec) vec { return x.apply(x.pick(build.VPAND, build.VPANDQ), b, a) }
func (x isa) or(a, b vec) vec  { return x.apply(x.pick(build.VPOR, build.VPORQ), b, a) }
func (x isa) xor(a, b vec) vec { return x.apply(x.pick(build.VPXOR, build.VPXORQ), b, a) }

func (x isa) left(a vec, n int) vec  { return x.apply(build.VPSLLQ, operand.U8(n), a) }
func (x isa) right(a vec, n int) vec { return x.apply(build.VPSRLQ, operand.U8(n), a) }

// mul32 multiplies the low halves of the lanes into whole lanes.
func (x isa) mul32(a, b vec) vec { return x.apply(build.VPMULUDQ, b, a) }

func (x isa) mul(a, b vec) vec {
	if x.wide() {
		// Some Intel cores wait for the old value of this instruction's destination.
		product := x.zero()
		build.VPMULLQ(b, a, product)
		return product
	}
	cross := x.add(x.mul32(x.right(a, 32), b), x.mul32(a, x.right(b, 32)))
	return x.add(x.mul32(a, b), x.left(cross, 32))
}

// signs fills each lane with its top bit.
func (x isa) signs(a vec) vec {
	if x.wide() {
		return x.apply(build.VPSRAQ, operand.U8(63), a)
	}
	return x.apply(build.VPCMPGTQ, a, x.zero())
}

// A mask is the outcome of a test on each lane: a mask register in AVX-512, and the top bits of a vector in AVX2.
type mask = reg.Register

func (x isa) test(instruction func(...op), operands ...op) mask {
	if !x.wide() {
		return x.apply(instruction, operands...)
	}
	k := build.K()
	instruction(append(operands, k)...)
	return k
}

func (x isa) greater(a, b vec) mask { return x.test(build.VPCMPGTQ, b, a) }
func (x isa) equal(a, b vec) mask   { return x.test(build.VPCMPEQQ, b, a) }
