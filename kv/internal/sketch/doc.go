// Package sketch estimates how many distinct values a column holds, with
// HyperLogLog. Sketches are stored, so the hash functions here never change.
//
// It is part of Riffle's engine and is not offered as an API.
package sketch
