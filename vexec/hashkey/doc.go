// Package hashkey hashes and compares key columns of any type, for joins,
// groupings and runtime filters. Its callers pass keys through
// vector.Comparable first, so that equal values are equal bit for bit.
// Start reading at hasher.go.
//
// It is part of Riffle's engine and is not offered as an API.
package hashkey
