package bind

import (
	"fmt"
	"strings"
)

// maxSuggested is the length of the longest name that is compared with others.
const maxSuggested = 128

// suggest returns the end of a message that offers the known name nearest to name,
// or "" if none is near.
func suggest(name string, known []string) string {
	if len(name) > maxSuggested {
		return ""
	}
	want := []rune(strings.ToLower(name))
	best, least := "", 0
	for _, candidate := range known {
		if len(candidate) > maxSuggested {
			continue
		}
		have := []rune(strings.ToLower(candidate))
		d := editDistance(want, have)
		near := 2*d <= max(len(want), len(have)) || len(want) > 2 && strings.Contains(string(have), string(want))
		if near && d > 0 && (best == "" || d < least) {
			best, least = candidate, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours that turn a into b.
func editDistance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, last, row = last, row, older
		row[0] = i + 1
		for j := range b {
			change := 1
			if a[i] == b[j] {
				change = 0
			}
			row[j+1] = min(last[j]+change, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
