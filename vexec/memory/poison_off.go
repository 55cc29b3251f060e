//go:build !invariants

package memory

func poison([]byte) {}
