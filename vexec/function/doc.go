// Package function holds the one registry of scalar functions and operators,
// and the casts between types. Start reading at function.go.
//
// It is part of Riffle's engine and is not offered as an API.
package function
