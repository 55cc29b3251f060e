//go:build !race

package memory

import (
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

var systemPage = os.Getpagesize()

// regionSize is the address space reserved at a time. Carving pages from large
// regions lets the system back even small ones with huge pages.
const regionSize = 64 << 20

// addressSpace is shared by all pools and never unmapped: a freed page gives
// its memory back but stays readable, so a stale reference, which would be a
// bug in Riffle, cannot end the host with a segmentation fault.
var addressSpace = struct {
	sync.Mutex
	unused []byte           // the rest of the newest region
	freed  map[int][][]byte // by size
}{freed: make(map[int][][]byte)}

func mapPage(size int) ([]byte, error) {
	space := &addressSpace
	space.Lock()
	defer space.Unlock()
	if page := popPage(space.freed, size); page != nil {
		return page, nil
	}
	if size > regionSize/4 {
		return mapRegion(size)
	}
	if len(space.unused) < size {
		region, err := mapRegion(regionSize)
		if err != nil {
			return nil, err
		}
		space.unused = region
	}
	page := space.unused[:size:size]
	space.unused = space.unused[size:]
	return page, nil
}

func mapRegion(size int) ([]byte, error) {
	region, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_ANON|unix.MAP_PRIVATE|unix.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	_ = unix.Madvise(region, unix.MADV_HUGEPAGE) // only advice: small pages work too
	return region, nil
}

func unmapPage(page []byte) {
	_ = unix.Madvise(page, unix.MADV_DONTNEED) // on failure the page merely stays resident
	space := &addressSpace
	space.Lock()
	defer space.Unlock()
	space.freed[len(page)] = append(space.freed[len(page)], page)
}
