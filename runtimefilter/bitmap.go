package runtimefilter

import (
	"math/bits"

	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// A KeyBitmap has a bit for each of Span integers from Base on, of which the first and the
// last are set. Offsets are unsigned, so that no difference of two keys overflows.
type KeyBitmap struct {
	Base  int64
	Span  uint64
	Words []uint64
	// Count is the number of keys, once the bitmap is sealed.
	Count  int
	screen *kernel.Screen
}

// Seal readies b for tests, once its bits are set.
func (b *KeyBitmap) Seal() {
	b.Count = vector.Bitmap(b.Words).Count(int(b.Span))
	b.screen = kernel.NewScreen(b.Count, b.Base, b.Words)
}

// Full reports whether every integer of the span is a key.
func (b *KeyBitmap) Full() bool { return uint64(b.Count) == b.Span }

// Select returns the rows whose values are keys, using dst, which has room for all.
func (b *KeyBitmap) Select(dst []uint16, values []int64) []uint16 {
	if b.Full() {
		return kernel.SelectRange(dst, values, b.Base, b.Base+int64(b.Span-1))
	}
	return b.screen.SelectBitmap(dst, values, b.Base, b.Span, b.Words)
}

// overlaps reports whether a key may lie from low to high, which meet the span.
func (b *KeyBitmap) overlaps(low, high int64) bool {
	const maxWords = 256 // a longer search would cost more than testing the rows
	first := uint64(max(low, b.Base) - b.Base)
	last := min(uint64(high-b.Base), b.Span-1)
	if (last-first)/64 > maxWords {
		return true
	}
	for w := first / 64; w <= last/64; w++ {
		word := b.Words[w]
		if w == first/64 {
			word &= ^uint64(0) << (first % 64)
		}
		if w == last/64 {
			word &= ^uint64(0) >> (63 - last%64)
		}
		if word != 0 {
			return true
		}
	}
	return false
}

func (b *KeyBitmap) values(t types.Type) []types.Value {
	values := make([]types.Value, 0, b.Count)
	for w, word := range b.Words {
		for ; word != 0; word &= word - 1 {
			values = append(values, types.NewInt64(t, b.Base+int64(w*64+bits.TrailingZeros64(word))))
		}
	}
	return values
}
