// Package aggregate holds the registry of aggregate functions and their states.
//
// It is part of Riffle's engine and is not offered as an API.
package aggregate
