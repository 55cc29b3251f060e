// Package order sorts rows: [Sort] for ORDER BY, [TopN] for ORDER BY with a
// limit, and the [Sorter] that windows and ordered aggregates use too.
//
// Keys are turned into unsigned words that order as the keys do, and rows are
// sorted by radix on one word at a time; only rows that tie look at the next.
// Rows with equal keys keep the order of the input, unless it spilled.
// Start reading at sort.go.
//
// It is part of Riffle's engine and is not offered as an API.
package order
