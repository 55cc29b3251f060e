// Package optimize rewrites a bound plan into the one that runs.
//
// It is one ordered list of passes. Each keeps the plan's meaning whatever the
// data: statistics choose between plans, and never decide an answer. Start
// reading at optimize.go.
//
// It is part of Riffle's engine and is not offered as an API.
package optimize
