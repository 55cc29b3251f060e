//go:build !linux && !darwin && !windows

package setting

func systemMemory() int64 { return 0 }
