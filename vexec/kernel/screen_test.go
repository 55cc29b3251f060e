package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestScreenChangesNoSelection(t *testing.T) {
	trials(t, func(t *testing.T, r source, n int) {
		base, span, keys := r.value(), 1+r.Uint64N(200_000), r.IntN(1<<r.IntN(12))
		bitmap, present := make([]uint64, (span+63)/64), []int64{base - 1}
		for range keys {
			offset := r.Uint64N(span)
			bitmap[offset/64] |= 1 << (offset % 64)
			present = append(present, base+int64(offset))
		}
		hitOneIn := 1 + r.IntN(30)
		vals := misaligned(r, n, func() int64 {
			if r.IntN(hitOneIn) == 0 {
				return present[r.IntN(len(present))] + int64(r.IntN(4)/3)<<16
			}
			return base + r.Int64N(int64(2*span)) - int64(span/2)
		})
		screen := NewScreen(keys, base, bitmap)
		checkSelect(t, "Screen.SelectBitmap", n,
			func(dst []uint16) []uint16 { return screen.SelectBitmap(dst, vals, base, span, bitmap) },
			func(i int) bool { return slices.Contains(present[1:], vals[i]) })
	})
}

func BenchmarkScreen(b *testing.B) {
	const span, keys, block = 1_000_000, 1000, 2048
	r := rand.New(rand.NewPCG(1, 2))
	bitmap, vals, dst := make([]uint64, span/64), make([]int64, 32*block), make([]uint16, block)
	for range keys {
		bitmap[r.IntN(len(bitmap))] |= 1 << r.IntN(64)
	}
	for i := range vals {
		vals[i] = r.Int64N(span)
	}
	for name, s := range map[string]*Screen{"screen=on": NewScreen(keys, 0, bitmap), "screen=off": nil} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for part := range slices.Chunk(vals, block) {
					s.SelectBitmap(dst, part, 0, span, bitmap)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(vals)), "ns/row")
		})
	}
}
