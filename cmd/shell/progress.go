package main

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	riffle "github.com/riffledb/riffle/driver"
)

const (
	progressDelay    = 700 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// A meter shows on one line of a terminal how far a long statement has come.
type meter struct {
	// stop erases the line, and returns when nothing more will be drawn. It may be called again.
	stop func()
}

// showProgress starts a meter for the statement that runs under the returned
// context. It does nothing unless screen is a terminal.
func showProgress(ctx context.Context, screen io.Writer) (context.Context, meter) {
	if !isTerminal(screen) {
		return ctx, meter{stop: func() {}}
	}
	progress, done := new(riffle.Progress), make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() { drawProgress(screen, progress, done) })
	return riffle.WithProgress(ctx, progress), meter{stop: sync.OnceFunc(func() {
		close(done)
		drawing.Wait()
	})}
}

func drawProgress(screen io.Writer, progress *riffle.Progress, done <-chan struct{}) {
	start, widest := time.Now(), 0
	for wait := progressDelay; ; wait = progressInterval {
		select {
		case <-done:
			if widest > 0 {
				_, _ = fmt.Fprintf(screen, "\r%*s\r", widest, "")
			}
			return
		case <-time.After(wait):
			line := progressLine(progress.Fraction(), time.Since(start))
			widest = max(widest, len(line))
			_, _ = fmt.Fprintf(screen, "\r%-*s", widest, line)
		}
	}
}

func progressLine(fraction float64, elapsed time.Duration) string {
	const width = 20
	line := fmt.Sprintf("Running for %.1f s", elapsed.Seconds())
	if fraction < 0 {
		return line
	}
	fraction = min(fraction, 1)
	return fmt.Sprintf("%s [%-*s] %2.0f%%", line, width, strings.Repeat("=", int(fraction*width)), fraction*100)
}

// before returns a writer that stops the meter before it writes to w.
func (m meter) before(w io.Writer) io.Writer { return meteredWriter{m, w} }

type meteredWriter struct {
	meter meter
	w     io.Writer
}

func (m meteredWriter) Write(p []byte) (int, error) {
	m.meter.stop()
	return m.w.Write(p)
}
