package sql

import (
	"context"
	"sync/atomic"

	"github.com/riffledb/riffle/sql/internal/compile"
)

// A Gauge follows the pipelines that run under a context. It is safe for concurrent use.
type Gauge struct {
	running atomic.Pointer[compile.Program]
}

type gaugeKey struct{}

// WithGauge returns a context whose statements report to g.
func WithGauge(ctx context.Context, g *Gauge) context.Context {
	return context.WithValue(ctx, gaugeKey{}, g)
}

// Fraction returns how much of its input the running plan has read, or -1 if none runs.
func (g *Gauge) Fraction() float64 {
	if program := g.running.Load(); program != nil {
		return program.Progress()
	}
	return -1
}
