// Package sql turns SQL text into rows and writes. It owns the session.
//
// A [Database] is one data source name, and a [Session] one connection to it.
// This is what becomes of SELECT name FROM t WHERE id = ?:
//
//  1. [Session.Prepare] parses the text (internal/parse) into a [Script], and
//     remembers it by its text.
//  2. [Script.Query] hands each statement its arguments, and starts a call
//     (call.go): one run of one statement, on a snapshot or a transaction.
//  3. The call looks for a plan that still fits the schema, the arguments' types
//     and the tables' sizes (plan.go). Failing that, internal/bind resolves names
//     and types, and internal/optimize rewrites the result.
//  4. A plan that reads a few rows by key runs at once, on the caller's goroutine
//     (internal/direct).
//  5. Any other is compiled (internal/compile) into pipelines (execution.go).
//     Unless its result is sure to be small, they run in the background and fill a
//     bounded queue (stream.go).
//  6. [Rows] hands out the result.
//
// INSERT, UPDATE and DELETE are such a query, whose rows go to internal/write.
// Schema changes go to internal/ddl.
//
// It is part of Riffle's engine and is not offered as an API.
package sql
