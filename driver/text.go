package driver

import (
	engine "github.com/riffledb/riffle/sql"
	"github.com/riffledb/riffle/vexec/function"
)

// SplitStatements cuts SQL text at the semicolons that end statements, and leaves those out.
// rest is the unfinished statement or comment that follows, and is empty if there is none.
func SplitStatements(text string) (statements []string, rest string) { return engine.Split(text) }

// QuoteName returns a table's or a column's name as SQL must spell it: in double quotes, unless it needs none.
func QuoteName(name string) string { return engine.QuoteName(name) }

// Keywords lists the words of Riffle's SQL, for completion.
func Keywords() []string { return engine.Keywords() }

// Version returns the version of the Riffle module in this program, or "(devel)".
func Version() string { return function.Version() }
