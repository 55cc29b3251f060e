package kernel

// The functions here wrap around on overflow. Each returns the size of its
// inputs: a number that no value exceeds in magnitude by more than 1, from which
// the caller can tell that there was none.

// AddInt64 sets dst[i] to a[i]+b[i].
func AddInt64(dst, a, b []int64) (sizeA, sizeB uint64) {
	a, b = a[:len(dst)], b[:len(dst)]
	sizeA, sizeB, done := addFast(dst, a, b)
	for i := done; i < len(dst); i++ {
		x, y := a[i], b[i]
		dst[i], sizeA, sizeB = x+y, sizeA|uint64(x^x>>63), sizeB|uint64(y^y>>63)
	}
	return sizeA, sizeB
}

// SubInt64 sets dst[i] to a[i]-b[i].
func SubInt64(dst, a, b []int64) (sizeA, sizeB uint64) {
	a, b = a[:len(dst)], b[:len(dst)]
	sizeA, sizeB, done := subFast(dst, a, b)
	for i := done; i < len(dst); i++ {
		x, y := a[i], b[i]
		dst[i], sizeA, sizeB = x-y, sizeA|uint64(x^x>>63), sizeB|uint64(y^y>>63)
	}
	return sizeA, sizeB
}

// MulInt64 sets dst[i] to a[i]*b[i].
func MulInt64(dst, a, b []int64) (sizeA, sizeB uint64) {
	a, b = a[:len(dst)], b[:len(dst)]
	sizeA, sizeB, done := mulFast(dst, a, b)
	for i := done; i < len(dst); i++ {
		x, y := a[i], b[i]
		dst[i], sizeA, sizeB = x*y, sizeA|uint64(x^x>>63), sizeB|uint64(y^y>>63)
	}
	return sizeA, sizeB
}

// AffineInt64 sets dst[i] to a[i]*mul+add.
func AffineInt64(dst, a []int64, mul, add int64) (size uint64) {
	a = a[:len(dst)]
	size, done := affineFast(dst, a, mul, add)
	for i := done; i < len(dst); i++ {
		x := a[i]
		dst[i], size = x*mul+add, size|uint64(x^x>>63)
	}
	return size
}
