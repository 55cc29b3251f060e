// Package keysort sorts any number of byte strings in bounded memory, by merging
// sorted runs from temporary files.
//
// It is part of Riffle's engine and is not offered as an API.
package keysort
