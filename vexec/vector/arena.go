package vector

import "unsafe"

// maxKeptArena bounds what a vector holds on to after a batch of huge strings.
const maxKeptArena = 4 << 20

// An arena holds the bytes of a vector's strings. When it fills it starts a
// larger block and leaves the old one to the strings that point into it.
type arena struct{ block []byte }

func (a *arena) reset() {
	if cap(a.block) > maxKeptArena {
		a.block = nil
	} else if len(a.block) > 0 {
		a.block = a.block[:0]
	}
}

// AllocBytes returns n bytes that stay valid until v is reset, for building a string.
func (v *Vector) AllocBytes(n int) []byte {
	a := &v.arena
	if cap(a.block)-len(a.block) < n {
		a.block = make([]byte, 0, max(n, min(2*cap(a.block), maxKeptArena)))
	}
	start := len(a.block)
	a.block = a.block[:start+n]
	return a.block[start : start+n : start+n]
}

// KeepBytes returns a copy of b that stays valid until v is reset.
func (v *Vector) KeepBytes(b []byte) string { return v.KeepString(AsString(b)) }

// KeepString returns a copy of s that stays valid until v is reset.
func (v *Vector) KeepString(s string) string {
	kept := v.AllocBytes(len(s))
	copy(kept, s)
	return AsString(kept)
}

// AsString returns b as a string without copying, so b must not change while it is in use.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AsBytes returns the bytes of s without copying. Do not change them.
func AsBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
