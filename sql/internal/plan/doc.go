// Package plan defines the tree that the binder builds, the optimizer rewrites
// and the compiler turns into operators.
//
// Columns are known by IDs that are unique in the plan, never by position or
// name. A finished plan holds no run state, so executions share it. No answer
// may depend on statistics, since a plan outlives them. Start reading at node.go.
//
// It is part of Riffle's engine and is not offered as an API.
package plan
