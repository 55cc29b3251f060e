package catalog

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/rangetable"
)

// knownRunes is Unicode as the storage format knows it. A later Go gives a lower case to more letters.
var knownRunes = rangetable.Assigned("15.0.0")

// FoldCase returns s in lower case, as Unicode 15.0 has it. Indexes store the result, so it must never change.
func FoldCase(s string) string { return strings.Map(foldRune, s) }

func foldRune(r rune) rune {
	lower := unicode.ToLower(r)
	if r < utf8.RuneSelf || lower == r || unicode.Is(knownRunes, r) && unicode.Is(knownRunes, lower) {
		return lower
	}
	return r
}

// SameName reports whether two names are equal but for case.
func SameName(a, b string) bool {
	for a != "" && b != "" {
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if x != y && foldRune(x) != foldRune(y) {
			return false
		}
		a, b = a[xSize:], b[ySize:]
	}
	return a == b
}
