// Package pipeline schedules the operators of a query on workers.
//
// A query is a tree of [Node] values. Running a node pushes its rows to a
// [Consumer]. A streaming node wraps that consumer and runs its input; a blocking
// one runs its input to the end first, and then starts a pipeline of its own.
// So pipelines run one at a time, each on all workers, and none waits for
// another. Start reading at node.go.
//
// It is part of Riffle's engine and is not offered as an API.
package pipeline
