package runtimefilter

import (
	"math/bits"

	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/memory"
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

const (
	// A bitmap serves if it fits the second-level cache, or else is no larger
	// than a few Bloom filters of the same keys would be.
	smallBitmapBits, bitmapBitsPerKey = 1 << 23, 64
	// A handful of keys may turn into seeks, beside which clearing a bitmap is dear.
	handfulBitmapBits   = 1 << 18
	maxForcedBitmapBits = 1 << 27
)

func makeBitmap(b *builder) keySet {
	force := b.filter.settings.Force
	if len(b.ranges) != 1 || b.keyType.Physical() != types.PhysicalInt64 || force == Bloom {
		return nil
	}
	limit := max(smallBitmapBits, bitmapBitsPerKey*uint64(b.rows))
	switch {
	case b.sparse:
		limit = bitmapBitsPerKey * uint64(b.rows)
	case force == Bitmap:
		limit = max(limit, maxForcedBitmapBits)
	case b.rows <= handful:
		limit = handfulBitmapBits
	}
	base := b.ranges[0].min.Int64()
	distance := uint64(b.ranges[0].max.Int64() - base)
	if distance >= limit {
		return nil
	}
	words, err := memory.MakeZeroed[uint64](b.account, int(distance/64+1))
	if err != nil {
		return nil
	}
	return &KeyBitmap{Base: base, Span: distance + 1, Words: words}
}

func (b *KeyBitmap) add(from *builder, keys []*vector.Vector, _ int, rows []uint16) {
	words, base := b.Words, b.Base
	for _, key := range from.integers(keys[0], rows) {
		offset := uint64(key - base)
		words[offset/64] |= 1 << (offset % 64)
	}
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

func (b *KeyBitmap) test(_ *tester, keys []*vector.Vector, _ int, dst []uint16) []uint16 {
	return b.Select(dst, vector.Values[int64](keys[0]))
}

func (b *KeyBitmap) overlaps(low, high types.Value) bool {
	const maxWords = 256 // a longer search would cost more than testing the rows
	first := uint64(max(low.Int64(), b.Base) - b.Base)
	last := min(uint64(high.Int64()-b.Base), b.Span-1)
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

func (b *KeyBitmap) values(t types.Type, limit int) ([]types.Value, bool) {
	if b.Count > limit {
		return nil, false
	}
	values := make([]types.Value, 0, b.Count)
	for w, word := range b.Words {
		for ; word != 0; word &= word - 1 {
			values = append(values, types.NewInt64(t, b.Base+int64(w*64+bits.TrailingZeros64(word))))
		}
	}
	return values, true
}

func (b *KeyBitmap) free(account *memory.Account) { memory.Free(account, b.Words) }
