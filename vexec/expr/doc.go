// Package expr defines typed scalar expressions, which the planner rewrites and
// the executor evaluates a batch at a time. Start reading at expr.go.
//
// It is part of Riffle's engine and is not offered as an API.
package expr
