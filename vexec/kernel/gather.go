package kernel

import "unsafe"

// Gather sets dst[i] to src[rows[i]].
func Gather[T int64 | uint64 | float64 | uint32, I uint16 | uint32](dst, src []T, rows []I) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Prefetch starts loading base[idx[i]] into the cache for every i, so that the
// misses overlap. It is only advice, and an index out of range does no harm.
func Prefetch[T any](base []T, idx []uint32) {
	var element T
	prefetch(unsafe.Pointer(unsafe.SliceData(base)), unsafe.Sizeof(element), idx)
}

// GatherFrom is like [Gather] for a src whose first element is row number first.
func GatherFrom[T int64 | uint32](dst, src []T, rows []uint16, first uint16) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row-first]
	}
}
