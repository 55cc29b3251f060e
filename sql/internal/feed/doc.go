// Package feed moves rows between single values and batches, and offers rows that
// Go code holds as a source that a query can scan. Start reading at source.go.
//
// It is part of Riffle's engine and is not offered as an API.
package feed
