// Package direct runs plans that touch a few rows, one row at a time, on the
// caller's goroutine.
//
// A lookup by key takes less time than starting a worker does. A [Query] is
// therefore kept with its plan, and reuses its scratch from one run to the next.
// Start reading at query.go.
//
// It is part of Riffle's engine and is not offered as an API.
package direct
