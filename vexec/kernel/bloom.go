package kernel

// A Bloom is a Bloom filter on 64-bit hashes, of any length from one word up,
// and all zero when empty. The high half of a hash picks one word and its low
// 24 bits pick four bits in it, so a test costs one load. At 16 bits a key about
// 0.5% of absent keys pass.
type Bloom []uint64

// BloomWords returns the length of a filter with 16 bits for each key.
func BloomWords(keys int) int { return keys/4 + 1 }

func (b Bloom) word(hash uint64) *uint64 { return &b[hash>>32*uint64(uint32(len(b)))>>32] }

func bloomBits(hash uint64) uint64 {
	return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) | 1<<(hash>>18&63)
}

// Insert adds hashes.
func (b Bloom) Insert(hashes []uint64) {
	for _, hash := range hashes {
		*b.word(hash) |= bloomBits(hash)
	}
}

// MayContain reports whether hash may have been inserted.
func (b Bloom) MayContain(hash uint64) bool { return bloomBits(hash)&^*b.word(hash) == 0 }

// Select returns the rows whose hash may have been inserted.
func (b Bloom) Select(dst []uint16, hashes []uint64) []uint16 {
	dst = dst[:len(hashes)]
	n, done := selectBloomFast(dst, hashes, b)
	for row := done; row < len(hashes); row++ {
		dst[n] = uint16(row)
		n += oneIf(b.MayContain(hashes[row]))
	}
	return dst[:n]
}
