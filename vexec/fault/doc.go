// Package fault holds the one error type that every layer reports, so that a
// code and a position survive the trip from a kernel or a key to the driver.
//
// It is part of Riffle's engine and is not offered as an API.
package fault
