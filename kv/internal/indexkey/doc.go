// Package indexkey encodes values as bytes that sort as SQL sorts the values.
//
// A key is the encodings of its columns, none of which is a prefix of another.
// An entry of an index is a key followed by a row ID.
//
// It is part of Riffle's engine and is not offered as an API.
package indexkey
