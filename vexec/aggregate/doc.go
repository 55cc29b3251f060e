// Package aggregate holds the registry of aggregate functions and their states.
//
// A function is a list of parts and a way to finish them: avg is a sum and a
// count. Calls that need the same part share it. Each part keeps one state for
// each group in pool pages, and can export it as a value that another state
// merges, which is all that parallel workers, spilling and ROLLUP need.
//
// To add a function, add an entry to the table in definitions.go. Start reading
// there, then states.go.
//
// It is part of Riffle's engine and is not offered as an API.
package aggregate
