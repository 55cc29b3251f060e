// Package ast is the syntax tree of Riffle's SQL.
//
// A tree says what the user wrote and where, and nothing of what it means:
// names are unresolved and keep their case, types are names, and numbers are
// text. Trees never change once parsed, so prepared statements share them.
// Start reading at node.go, then expr.go, query.go and statement.go.
//
// It is part of Riffle's engine and is not offered as an API.
package ast
