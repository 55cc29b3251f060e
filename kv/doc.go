// Package kv stores tables in Pebble, and runs their transactions.
//
// A table is immutable row groups, each column of which is one Pebble value,
// and a tail of recent changes that is kept in memory and logged. A state is one
// immutable value that describes all tables. Readers take the last durable
// state as a [Snapshot]; the one writer edits a copy of the newest in a [Tx],
// and its commit stores the difference. Folds move tails into row groups.
//
// Start reading at state.go, then tx.go and commit.go. The keys are in keys.go,
// and docs/format.md describes what they hold.
//
// It is part of Riffle's engine and is not offered as an API.
package kv
