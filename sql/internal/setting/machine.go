package setting

import "sync"

// assumedMemory stands in where the system does not say how much it has.
const assumedMemory = 4 << 30

// availableMemory returns the bytes that this process may use, in whole pairs of MiB.
var availableMemory = sync.OnceValue(func() int64 {
	bytes := systemMemory()
	if bytes <= 0 {
		return assumedMemory
	}
	return max(bytes&^(2<<20-1), 2<<20)
})
