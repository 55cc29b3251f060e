// Package types defines the SQL types, the four physical types that hold them,
// and single values. Start reading at type.go.
//
// It is part of Riffle's engine and is not offered as an API.
package types
