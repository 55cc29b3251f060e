package types

import "cmp"

// An Int128 is a signed 128-bit integer, laid out as Arrow lays one out.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128From widens n.
func Int128From(n int64) Int128 { return Int128{Lo: uint64(n), Hi: n >> 63} }

// Compare returns -1, 0 or 1 as a is below, equal to or above b.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}
