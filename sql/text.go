package sql

import "github.com/riffledb/riffle/sql/internal/parse"

// Split returns the finished statements of text, without their semicolons, and what follows them.
func Split(text string) (statements []string, rest string) {
	spans, end := parse.Split(text)
	for _, span := range spans {
		statements = append(statements, text[span.Start:span.End])
	}
	return statements, text[end:]
}

// QuoteName returns a name as SQL must spell it.
func QuoteName(name string) string { return parse.QuoteName(name) }

// Keywords lists the words of Riffle's SQL.
func Keywords() []string { return parse.Keywords() }
