// Package kernel holds the hot loops on plain slices: bit packing, selection,
// hashing, Bloom tests, gathering and sums. It imports nothing of Riffle's.
//
// Each kernel is written in Go, which defines its behaviour. On amd64 an
// assembly form takes as many whole registers of the input as it can, and the
// Go form finishes the rest; other CPUs and the purego build tag run Go alone.
//
// A selection kernel writes ascending row numbers to dst and returns the part
// that it filled. dst needs capacity for one entry per input row, of which
// there are at most 65,536. No kernel knows about NULL. Start reading at select.go.
//
// It is part of Riffle's engine and is not offered as an API.
package kernel

//go:generate go run -C asmgen . -out ../kernel_amd64.s -stubs ../kernel_amd64.go -pkg kernel
