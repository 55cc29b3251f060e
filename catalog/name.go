package catalog

import (
	"cmp"
	"unicode"
	"unicode/utf8"
)

// SameName reports whether two names are equal but for case.
func SameName(a, b string) bool { return compareNames(a, b) == 0 }

func compareNames(a, b string) int {
	for a != "" && b != "" {
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if x != y {
			if order := cmp.Compare(unicode.ToLower(x), unicode.ToLower(y)); order != 0 {
				return order
			}
		}
		a, b = a[xSize:], b[ySize:]
	}
	return cmp.Compare(len(a), len(b))
}
