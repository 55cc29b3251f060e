package driver

import (
	engine "github.com/riffledb/riffle/sql"
	"github.com/riffledb/riffle/vexec/function"
)

// Split cuts SQL text at the semicolons that end statements, and leaves those out.
// rest is what follows the last of them, which may be an unfinished statement.
func Split(text string) (statements []string, rest string) { return engine.Split(text) }

// Complete reports whether text ends with a finished statement, so that a prompt
// need not ask for another line.
func Complete(text string) bool { return engine.Complete(text) }

// QuoteName returns a table's or a column's name as SQL must spell it.
func QuoteName(name string) string { return engine.QuoteName(name) }

// Keywords lists the words of Riffle's SQL, for completion.
func Keywords() []string { return engine.Keywords() }

// Version returns the version of the Riffle module in this program, or "(devel)".
func Version() string { return function.Version() }
