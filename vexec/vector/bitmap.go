package vector

import (
	"math/bits"
	"unsafe"

	"github.com/riffledb/riffle/vexec/kernel"
)

// A Bitmap holds a bit for each row, lowest bit first, as Arrow does.
type Bitmap []uint64

// BitmapWords returns the length of a bitmap for n rows.
func BitmapWords(n int) int { return (n + 63) / 64 }

// bytes returns b as it lies in memory, which on the supported machines is lowest byte first.
func (b Bitmap) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(b))), 8*len(b))
}

// Get reports whether bit i is set.
func (b Bitmap) Get(i int) bool { return b[i>>6]>>(i&63)&1 != 0 }

// Set sets bit i.
func (b Bitmap) Set(i int) { b[i>>6] |= 1 << (i & 63) }

// Clear clears bit i.
func (b Bitmap) Clear(i int) { b[i>>6] &^= 1 << (i & 63) }

// SetAll sets every bit.
func (b Bitmap) SetAll() {
	for i := range b {
		b[i] = ^uint64(0)
	}
}

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) int {
	count := 0
	for _, word := range b[:n>>6] {
		count += bits.OnesCount64(word)
	}
	if n&63 != 0 {
		count += bits.OnesCount64(b[n>>6] << (64 - n&63))
	}
	return count
}

// CopyBits copies n bits of src from bit from on, to dst from bit to on. A nil
// src counts as all set.
func CopyBits(dst Bitmap, to int, src Bitmap, from, n int) {
	for n > 0 {
		step := min(n, 64-to&63, 64-from&63)
		mask := ^uint64(0) >> (64 - step)
		run := mask
		if src != nil {
			run &= src[from>>6] >> (from & 63)
		}
		dst[to>>6] = dst[to>>6]&^(mask<<(to&63)) | run<<(to&63)
		to, from, n = to+step, from+step, n-step
	}
}

// KeepValid returns the rows of sel that are set in valid, in place.
func KeepValid(sel []uint16, valid Bitmap) []uint16 {
	if valid == nil {
		return sel
	}
	// Often the rows are all valid, which is much quicker to find than to copy them.
	var words [BatchRows / 64]uint64
	if len(sel) >= 64 && len(sel) <= BatchRows && kernel.GatherBits(words[:], valid.bytes(), sel) {
		return sel
	}
	n := 0
	for _, row := range sel {
		sel[n] = row
		n += int(valid[row>>6] >> (row & 63) & 1)
	}
	return sel[:n]
}

// EachClear calls visit for each clear bit among the first n, in order.
func (b Bitmap) EachClear(n int, visit func(i int)) {
	for w, word := range b[:BitmapWords(n)] {
		for rest := ^word; rest != 0; rest &= rest - 1 {
			if i := w*64 + bits.TrailingZeros64(rest); i < n {
				visit(i)
			}
		}
	}
}

// ClearRows returns the clear bits among the first n as a selection in dst, which has room for n.
func (b Bitmap) ClearRows(dst []uint16, n int) []uint16 {
	dst = dst[:n]
	count := 0
	for row := range n {
		dst[count] = uint16(row)
		count += int(^b[row>>6] >> (row & 63) & 1)
	}
	return dst[:count]
}
