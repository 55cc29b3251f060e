// Package row packs the rows of a table's tail into strings.
//
// Every column has a fixed place, so a value is read without parsing the others,
// and the same bytes serve in memory and in the log.
//
// It is part of Riffle's engine and is not offered as an API.
package row
