package kernel

// Odd multipliers with no pattern in their bits. Hashes are never stored.
const (
	mixFactor     = 0xd6e8feb86659fd93
	combineFactor = 0x9e3779b97f4a7c15
)

// Hash mixes v so that every bit of the result depends on every bit of it.
// Different values have different hashes.
func Hash(v uint64) uint64 {
	v = (v ^ v>>32) * mixFactor
	v = (v ^ v>>32) * mixFactor
	return v ^ v>>32
}

// Combine returns the hash of a key that so far hashes to h, and goes on with v.
func Combine(h, v uint64) uint64 { return Hash(h*combineFactor + v) }

// HashInt64 sets dst[i] to the [Hash] of vals[i].
func HashInt64(dst []uint64, vals []int64) {
	dst = dst[:len(vals)]
	for i := hashFast(dst, vals); i < len(vals); i++ {
		dst[i] = Hash(uint64(vals[i]))
	}
}

// CombineInt64 replaces hashes[i] by its [Combine] with vals[i].
func CombineInt64(hashes []uint64, vals []int64) {
	hashes = hashes[:len(vals)]
	for i := combineFast(hashes, vals); i < len(vals); i++ {
		hashes[i] = Combine(hashes[i], uint64(vals[i]))
	}
}
