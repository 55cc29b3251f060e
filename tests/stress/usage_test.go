package stress

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

// A gauge measures one thing that a leak would make grow.
type gauge struct {
	name string
	read func(dir string) int64
	// slack is the growth that means nothing, on top of a quarter.
	slack int64
}

// The indexes of gauges.
const (
	heap = iota
	resident
	disk
	goroutines
	openFiles
)

var gauges = [...]gauge{
	heap:       {"live heap, MiB", liveHeap, 16},
	resident:   {"resident, MiB", residentMemory, 64},
	disk:       {"disk, MiB", folderSize, 32},
	goroutines: {"goroutines", func(string) int64 { return int64(runtime.NumGoroutine()) }, 32},
	openFiles:  {"open files", countOpenFiles, 64},
}

type usage [len(gauges)]int64

func measure(dir string) (now usage) {
	for i, g := range gauges {
		now[i] = g.read(dir)
	}
	return now
}

func liveHeap(string) int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64() >> 20)
}

// residentMemory also sees the pages that lie outside the Go heap. Like countOpenFiles, it gives 0 without /proc.
func residentMemory(string) int64 {
	var size, pages int64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &size, &pages)
	}
	return pages * int64(os.Getpagesize()) >> 20
}

func countOpenFiles(string) int64 {
	files, _ := os.ReadDir("/proc/self/fd")
	return int64(len(files))
}

func folderSize(dir string) (bytes int64) {
	// Files come and go meanwhile, so errors are expected.
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes >> 20
}

const periods = 10

// watch returns the greatest usage in each tenth of a span of time.
func watch(dir string, span time.Duration) (peaks [periods]usage) {
	start := time.Now()
	for period := range peaks {
		for end := span * time.Duration(period+1) / periods; time.Since(start) < end; time.Sleep(span / 500) {
			peaks[period] = peakOf(peaks[period], measure(dir))
		}
	}
	return peaks
}

func peakOf(all ...usage) (peak usage) {
	for _, u := range all {
		for i := range peak {
			peak[i] = max(peak[i], u[i])
		}
	}
	return peak
}

// judge prints the peaks, and fails if those of the second half are well above those of the first.
func judge(t *testing.T, peaks [periods]usage) {
	const warmUp = 2 * time.Minute // for caches and logs to reach their size
	early, late := peakOf(peaks[:periods/2]...), peakOf(peaks[periods/2:]...)
	for i, g := range gauges {
		line := fmt.Sprintf("%-15s", g.name)
		for _, peak := range peaks {
			line += fmt.Sprintf("%6d", peak[i])
		}
		t.Log(line)
		if *duration >= 2*warmUp && late[i] > early[i]*5/4+g.slack {
			t.Errorf("%s: grows from %d to %d", g.name, early[i], late[i])
		}
	}
}

// awaitRelease fails unless a closed database gives back its goroutines and files.
func awaitRelease(t *testing.T, idle usage) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		now := measure("")
		if now[goroutines] <= idle[goroutines] && now[openFiles] <= idle[openFiles] {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines and %d files are left", now[goroutines]-idle[goroutines], now[openFiles]-idle[openFiles])
		}
	}
}
