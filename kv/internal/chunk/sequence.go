package chunk

import (
	"encoding/binary"
	"sync"
	"unsafe"

	"github.com/riffledb/riffle/vexec/kernel"
)

const (
	// progression stands for the width of a block whose values are evenly spaced.
	progression = 0xFF
	// padding follows packed bits, so that any offset is one 8-byte load.
	padding = 8
	// A run of rows is dense if it holds more than one in so many of the rows
	// that it spans. Unpacking them all is then cheaper than fetching each.
	denseShare = 6
	// Fewer rows than this never repay the set-up of an unpacking.
	minDenseRows = 32
)

// A sequence is a stored list of int64s, on which all the encodings build.
// Value i of a block is base + i*step + factor*(packed offset i).
type sequence struct {
	blocks [maxBlocks]packedBlock
	used   int // blocks
	factor int64
	bits   []byte
}

type packedBlock struct {
	base, step int64
	mask       uint64
	start      uint32 // in bits, as a number of bytes
	width      uint32
}

const sequenceBytes = int(unsafe.Sizeof(sequence{}))

// blockScratch lends readers room for a block of values and one more.
var blockScratch = sync.Pool{New: func() any { return new([blockRows + 1]int64) }}

func borrowBlock() *[blockRows + 1]int64 { return blockScratch.Get().(*[blockRows + 1]int64) }

func openSequence(in *input, n int) *sequence {
	s := &sequence{factor: in.varint(), used: blockCount(n)}
	size := 0
	for i := range s.used {
		b := &s.blocks[i]
		b.base, b.start = in.varint(), uint32(size)
		switch width := int(in.byte()); {
		case width == progression:
			b.step = in.varint()
		case width > 64 || width != kernel.PackedWidth(1<<width-1):
			in.fail("a bit width is out of range")
		default:
			b.width, b.mask = uint32(width), 1<<width-1
			size += kernel.PackedBytes(min(blockRows, n-i*blockRows), width)
		}
	}
	s.bits = in.bytes(size + padding)
	return s
}

func blockCount(rows int) int { return (rows + blockRows - 1) / blockRows }

// stride reports whether the values are evenly spaced throughout, and by how much.
func (s *sequence) stride() (step int64, ok bool) {
	first := &s.blocks[0]
	for i := range s.used {
		b := &s.blocks[i]
		if b.width != 0 || b.step != first.step || b.base != first.base+int64(i)*blockRows*first.step {
			return 0, false
		}
	}
	return first.step, true
}

func (s *sequence) isConstant() bool {
	step, ok := s.stride()
	return ok && step == 0
}

// unpack fills dst with the values of a block from number first on, a multiple of 8.
func (s *sequence) unpack(dst []int64, block, first int) {
	b := &s.blocks[block]
	bits := s.bits[int(b.start)+first/8*int(b.width):]
	switch {
	case b.step != 0:
		kernel.Progression(dst, b.base+int64(first)*b.step, b.step)
	case s.factor == 1:
		kernel.Unpack(dst, bits, b.base, int(b.width))
	default:
		kernel.Unpack(dst, bits, 0, int(b.width))
		kernel.AffineInt64(dst, dst, s.factor, b.base)
	}
}

// at returns one value.
func (s *sequence) at(row uint16) int64 {
	b, i := &s.blocks[row/blockRows], uint32(row%blockRows)
	bit := i * b.width
	offset := binary.LittleEndian.Uint64(s.bits[b.start+bit/8:]) >> (bit % 8) & b.mask
	return b.base + int64(i)*b.step + int64(offset)*s.factor
}

// gather sets dst[i] to the value of rows[i].
func (s *sequence) gather(dst []int64, rows []uint16) {
	if !isDense(rows) {
		s.fetch(dst, rows)
		return
	}
	scratch := borrowBlock()
	for len(rows) > 0 {
		run := firstBlockRun(rows)
		first, n := spanOf(run)
		s.unpack(scratch[:n], int(first/blockRows), int(first%blockRows))
		kernel.GatherFrom(dst, scratch[:n], run, first)
		dst, rows = dst[len(run):], rows[len(run):]
	}
	blockScratch.Put(scratch)
}

// fetch reads rows one by one. No load waits for another, so their cache misses overlap.
func (s *sequence) fetch(dst []int64, rows []uint16) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = s.at(row)
	}
}

func isDense(rows []uint16) bool {
	return len(rows) >= minDenseRows && len(rows)*denseShare > int(rows[len(rows)-1]-rows[0])
}

// firstBlockRun returns the rows that lie in the same block as the first.
func firstBlockRun(rows []uint16) []uint16 {
	last := rows[0] | (blockRows - 1)
	lo, hi := 0, len(rows)
	if rows[hi-1] <= last {
		return rows
	}
	for lo < hi {
		if mid := (lo + hi) / 2; rows[mid] <= last {
			lo = mid + 1
		} else {
			hi = mid
		}
	}
	return rows[:lo]
}

// spanOf returns a range that covers run and starts on a whole byte at any bit width.
func spanOf(run []uint16) (first uint16, n int) {
	first = run[0] &^ 7
	return first, int(run[len(run)-1]-first) + 1
}
