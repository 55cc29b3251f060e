//go:build !purego

package kernel

import "unsafe"

// An unpackPlan says how the assembly moves packed values of one width to their lanes.
type unpackPlan struct {
	shuffle [64]byte  // the source of each byte
	shifts  [64]byte  // how far each lane then moves right, in its low byte
	starts  [4]uint64 // AVX2 fills each 16 bytes from a load of their own
}

// maxLaneCodeWidth is the widest code that fits 32 bits at any bit position.
const maxLaneCodeWidth = 25

var (
	valuePlans [avx512 + 1][64 + 1]unpackPlan
	codePlans  [avx512 + 1][maxLaneCodeWidth + 1]unpackPlan
)

func init() {
	for set := avx2; set <= active; set++ {
		for width := range valuePlans[set] {
			valuePlans[set][width].fill(set, width, 8)
		}
		for width := range codePlans[set] {
			codePlans[set][width].fill(set, width, 4)
		}
	}
}

func (p *unpackPlan) fill(set instructionSet, width, laneBytes int) {
	start := 0
	for at := 0; at < len(p.shuffle); at += laneBytes {
		bit := at / laneBytes * width
		if set == avx2 && at%16 == 0 {
			start = bit / 8
			p.starts[at/16] = uint64(start)
		}
		p.shifts[at] = byte(bit % 8)
		for i := range laneBytes {
			p.shuffle[at+i] = byte(bit/8 - start + i)
		}
	}
}

func (p *unpackPlan) pointer() *uint64 { return (*uint64)(unsafe.Pointer(p)) }

// unpackable returns how many of n values the assembly can take in the given
// steps, whose loads reach 64 bytes past their first value.
func unpackable(n, step int, src []byte, width int) int {
	const reach = 64
	if len(src) < reach {
		return 0
	}
	if n*width > 8*(len(src)-reach) {
		n = min(n, 8*(len(src)-reach)/width+step)
	}
	return whole(n, step)
}

func unpackFast(dst []int64, src []byte, base int64, width int) int {
	n, plan := unpackable(len(dst), 8, src, width), valuePlans[active][width].pointer()
	switch {
	case n == 0:
	case active == avx512:
		unpackAVX512(&dst[0], &src[0], n, width, plan, widthMask(width), base)
	default:
		unpackAVX2(&dst[0], &src[0], n, width, plan, widthMask(width), base)
	}
	return n
}

func unpackCodesFast(dst []uint32, src []byte, width int) int {
	n, masks := unpackable(len(dst), 16, src, width), widthMask(width)<<32|widthMask(width)
	switch {
	case n == 0 || width > maxLaneCodeWidth:
		return 0
	case active == avx512:
		unpackCodesAVX512(&dst[0], &src[0], n, 2*width, codePlans[avx512][width].pointer(), masks)
	default:
		unpackCodesAVX2(&dst[0], &src[0], n, width, codePlans[avx2][width].pointer(), masks)
	}
	return n
}
