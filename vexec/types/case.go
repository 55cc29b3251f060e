package types

import (
	"unicode"

	"golang.org/x/text/unicode/rangetable"
)

// caseVersion is Unicode as the storage format knows it. A later Go gives a lower case to more letters.
const caseVersion = "15.0.0"

var knownRunes = rangetable.Assigned(caseVersion)

// FoldRune returns r in lower case, as Unicode 15.0 has it. Indexes store the result, so it must never change.
func FoldRune(r rune) rune {
	lower := unicode.ToLower(r)
	if unicode.Version == caseVersion || lower == r || unicode.Is(knownRunes, r) && unicode.Is(knownRunes, lower) {
		return lower
	}
	return r
}
