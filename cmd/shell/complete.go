package main

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	riffle "github.com/riffledb/riffle/driver"
)

// complete lists the ways to finish the word before the cursor, which counts runes.
func (s *shell) complete(line string, cursor int) (head string, choices []string, tail string) {
	runes := []rune(line)
	start := cursor
	for start > 0 && (unicode.IsLetter(runes[start-1]) || unicode.IsDigit(runes[start-1]) || runes[start-1] == '_') {
		start--
	}
	head, word, tail := string(runes[:start]), string(runes[start:cursor]), string(runes[cursor:])
	offer := func(name, spelling string) {
		if strings.HasPrefix(strings.ToLower(name), strings.ToLower(word)) {
			choices = append(choices, spelling)
		}
	}
	switch {
	case head == ".":
		for _, c := range commands() {
			offer(c.name[1:], c.name[1:])
		}
		return head, choices, tail
	case word == "":
		return head, nil, tail
	case !strings.HasSuffix(head, ".") && !strings.HasPrefix(head, "."):
		for _, keyword := range riffle.Keywords() {
			if word == strings.ToLower(word) {
				keyword = strings.ToLower(keyword)
			}
			offer(keyword, keyword)
		}
	}
	for _, name := range s.knownNames() {
		offer(name, riffle.QuoteName(name))
	}
	slices.Sort(choices)
	return head, slices.Compact(choices), tail
}

// knownNames lists the tables and their columns, or nothing if the database cannot say at once.
func (s *shell) knownNames() []string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	rows, _ := s.lookUp(ctx, "SELECT table_name, column_name FROM information_schema.columns")
	return slices.DeleteFunc(slices.Concat(rows...), func(name string) bool { return printable(name) != name })
}
