// Command asmgen writes the assembly of package kernel; run go generate there.
//
// Each kernel is described once, against the small vector vocabulary in isa.go,
// and emitted for AVX2 and for AVX-512. The functions take pointers and a count
// that is a positive multiple of their step; fast_amd64.go sees to that.
package main

import (
	"github.com/mmcloughlin/avo/build"
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, x := range []isa{{name: "AVX2", bytes: 32}, {name: "AVX512", bytes: 64}} {
		x.unpack()
		x.unpackCodes()
		x.selectSpan()
		x.selectPairs("selectOrder", x.greater)
		x.selectPairs("selectSame", x.equal)
		x.selectCodes()
		x.selectBitmap()
		x.selectBloom()
		x.hash("hash", false)
		x.hash("combine", true)
		x.arithmetic("add", x.add)
		x.arithmetic("sub", x.sub)
		x.arithmetic("mul", x.mul)
		x.affine()
		x.divide()
		x.progression()
		x.sum()
		x.minMax()
		x.markBytes()
		x.sumByGroup(4)
		x.gatherBits()
		if x.wide() {
			x.sumByGroup(8)
			x.indexEach()
			x.fetch()
			x.fetchCodes()
			x.gatherRows("gather64", lanes64)
			x.gatherRows("gather32", lanes32)
			x.selectSmallBitmap()
			x.screen()
		}
	}
	prefetch()
	build.Generate()
}
