//go:build !linux || race

package memory

// Pages live on the Go heap here. The race detector sees no other memory.

const systemPage = 4096

func mapPage(size int) ([]byte, error) { return heapPage(size), nil }

func unmapPage([]byte) {}
