// Package joins pairs the rows of two inputs.
//
// One operator serves every kind of join with the build on either side. It
// indexes the build rows in the cheapest way that their keys allow, publishes
// runtime filters, and probes a batch at a time. With no keys every row is a
// candidate, which is the nested-loop fallback. Past its share of memory it
// partitions both sides to disk. Start reading at join.go.
//
// It is part of Riffle's engine and is not offered as an API.
package joins
