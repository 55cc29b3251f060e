// Package rowtest lets the tests of operators work with plain rows: it makes
// random ones, feeds them to a node in every form of vector, and runs the node
// under each setting of workers and spilling. Start reading at run.go.
//
// It is part of Riffle's engine and is not offered as an API.
package rowtest
