package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The offsets of the fields of kernel's unpackPlan.
const (
	planShuffle = 0
	planShifts  = 64
	planStarts  = 128
)

// prefetchDistance keeps memory busy with a column's next bytes while other work goes on.
const prefetchDistance = 2048

// A spreader moves the bytes of each packed value to a lane of its own.
type spreader struct {
	isa
	src     reg.Register
	shuffle []vec
	shifts  []vec
	starts  []reg.Register // of each 16 bytes, since AVX2 shuffles only within those
}

func (x isa) newSpreader(parts int) spreader {
	s, plan := spreader{isa: x, src: param("src")}, param("plan")
	for part := range parts {
		s.shuffle = append(s.shuffle, x.load(pointee(plan, planShuffle+part*x.bytes)))
		s.shifts = append(s.shifts, x.load(pointee(plan, planShifts+part*x.bytes)))
	}
	for i := 0; !x.wide() && i < 2*parts; i++ {
		s.starts = append(s.starts, build.GP64())
		build.MOVQ(pointee(plan, planStarts+8*i), s.starts[i])
	}
	return s
}

// spread returns one register of values, with the bits of later ones above them.
func (s spreader) spread(part int, shiftRight func(...op)) vec {
	if s.wide() {
		return s.apply(shiftRight, s.shifts[part], s.apply(build.VPERMB, pointee(s.src, 0), s.shuffle[part]))
	}
	bytes := s.vec()
	build.VMOVDQU(at(s.src, s.starts[2*part], 1, 0), bytes.AsX())
	build.VINSERTI128(operand.U8(1), at(s.src, s.starts[2*part+1], 1, 0), bytes, bytes)
	return s.apply(shiftRight, s.shifts[part], s.apply(build.VPSHUFB, s.shuffle[part], bytes))
}

func (s spreader) advance(stride reg.Register) {
	build.PREFETCHT0(pointee(s.src, prefetchDistance))
	build.ADDQ(stride, s.src)
}

func (x isa) unpack() {
	x.function("unpack", "func(dst *int64, src *byte, n, stride int, plan *uint64, mask uint64, base int64)", func() {
		const step = 8
		s := x.newSpreader(step / x.lanes())
		dst, stride, mask, base := param("dst"), param("stride"), x.broadcast(param("mask")), x.broadcast(param("base"))
		loop(step, func(i reg.Register) {
			for part := range step / x.lanes() {
				x.move(x.add(x.and(s.spread(part, build.VPSRLVQ), mask), base), at(dst, i, 8, part*x.bytes))
			}
			s.advance(stride)
		})
	})
}

func (x isa) unpackCodes() {
	x.function("unpackCodes", "func(dst *uint32, src *byte, n, stride int, plan *uint64, masks uint64)", func() {
		s := x.newSpreader(1)
		dst, stride, masks := param("dst"), param("stride"), x.broadcast(param("masks"))
		loop(2*x.lanes(), func(i reg.Register) {
			x.move(x.and(s.spread(0, build.VPSRLVD), masks), at(dst, i, 4, 0))
			s.advance(stride)
		})
	})
}

func (x isa) markBytes() {
	x.function("markBytes", "func(dst *uint64, text *byte, n int, set *[4]byte)", func() {
		dst, text, set := param("dst"), param("text"), param("set")
		var wanted []vec
		for i := range 4 {
			wanted = append(wanted, x.apply(build.VPBROADCASTB, pointee(set, i)))
		}
		loop(64, func(i reg.Register) {
			for part := range 64 / x.bytes {
				bytes := x.load(at(text, i, 1, part*x.bytes))
				found := x.test(build.VPCMPEQB, wanted[0], bytes)
				for _, w := range wanted[1:] {
					x.pick(build.VPOR, korq)(x.test(build.VPCMPEQB, w, bytes), found, found)
				}
				if x.wide() {
					build.KMOVQ(found, pointee(dst, 0))
					continue
				}
				bits := build.GP32()
				build.VPMOVMSKB(found, bits)
				build.MOVL(bits, pointee(dst, 4*part))
			}
			build.ADDQ(operand.U8(8), dst)
		})
	})
}

func korq(operands ...op) { build.KORQ(operands[0], operands[1], operands[2]) }
