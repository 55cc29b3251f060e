// Package jsontext takes well-formed JSON apart where it lies, without building
// a tree, and quotes and unquotes its strings. Start reading at walk.go.
//
// It is part of Riffle's engine and is not offered as an API.
package jsontext
