package hashkey

import (
	"encoding/binary"
	"math/bits"

	"github.com/riffledb/riffle/vexec/vector"
)

// Arbitrary odd numbers with about half of their bits set.
const (
	oddA = 0x9e3779b97f4a7c15
	oddB = 0xd1b54a32d192ed03
	oddC = 0xaef17502108ef2d9
)

// fold multiplies into 128 bits and keeps something of them all.
func fold(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a, b)
	return hi ^ lo
}

// String hashes s, 16 bytes to a multiplication. The loads at the end overlap,
// so that no length needs a loop over bytes.
func String(s string) uint64 {
	b, n := vector.AsBytes(s), len(s)
	state := oddC + uint64(n)*oddA
	var first, last uint64
	switch {
	case n > 16:
		for rest := b; len(rest) > 16; rest = rest[16:] {
			state = fold(binary.LittleEndian.Uint64(rest)^oddB, binary.LittleEndian.Uint64(rest[8:])^state)
		}
		first, last = binary.LittleEndian.Uint64(b[n-16:]), binary.LittleEndian.Uint64(b[n-8:])
	case n >= 8:
		first, last = binary.LittleEndian.Uint64(b), binary.LittleEndian.Uint64(b[n-8:])
	case n >= 4:
		first, last = uint64(binary.LittleEndian.Uint32(b)), uint64(binary.LittleEndian.Uint32(b[n-4:]))
	case n > 0:
		first = uint64(b[0])<<16 | uint64(b[n/2])<<8 | uint64(b[n-1])
	}
	return fold(first^oddB, last^state)
}
