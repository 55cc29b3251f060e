// Package write applies INSERT, UPDATE and DELETE to a transaction, with all that
// SQL promises of them: self-numbering keys, NOT NULL, CHECK, upserts, foreign
// keys with their cascades, and RETURNING. Storage checks UNIQUE.
//
// A statement's rows come from a query that reads the state at the statement's
// start, so it never meets its own writes. NOT NULL and CHECK are tested row by
// row; foreign keys are settled when the statement ends. Start reading at writer.go.
//
// It is part of Riffle's engine and is not offered as an API.
package write
