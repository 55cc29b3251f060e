package catalog

import (
	"strings"
	"unicode/utf8"

	"github.com/riffledb/riffle/vexec/types"
)

// FoldCase returns s in lower case, as names are compared and as an index holds a NOCASE column.
func FoldCase(s string) string { return strings.Map(types.FoldRune, s) }

// SameName reports whether two names are equal but for case.
func SameName(a, b string) bool {
	for a != "" && b != "" {
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if x != y && types.FoldRune(x) != types.FoldRune(y) {
			return false
		}
		a, b = a[xSize:], b[ySize:]
	}
	return a == b
}
