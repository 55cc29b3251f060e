// Package window computes window functions.
//
// It is part of Riffle's engine and is not offered as an API.
package window
