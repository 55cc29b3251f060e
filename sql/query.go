package sql

import (
	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/system"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

func (c *call) query(stmt *ast.Query) (*Rows, error) {
	if err := c.startReading(); err != nil {
		return nil, err
	}
	p, err := c.prepare(stmt)
	if err != nil {
		return nil, err
	}
	if p.direct != nil && c.explanation == nil {
		values, ok, err := p.direct.Run(c.reader, make([]types.Value, 0, len(p.header.types)))
		if err != nil {
			return nil, err
		}
		if ok {
			return &Rows{header: p.header, values: values}, nil
		}
	}
	if !c.wantsRows {
		return nil, c.execute(p.query, func(*vector.Batch) error { return nil })
	}
	running, err := c.session.streams.start(c.newExecution(p.query))
	if err != nil {
		return nil, err
	}
	return &Rows{header: p.header, stream: running}, nil
}

// inspect runs a statement whose result, if it has one, is a small table.
func (c *call) inspect(build func() (*system.Table, error)) (*Rows, error) {
	if err := c.startReading(); err != nil {
		return nil, err
	}
	t, err := build()
	if t == nil || err != nil {
		return nil, err
	}
	return rowsOf(t), nil
}

func rowsOf(t *system.Table) *Rows { return &Rows{header: headerOfFields(t.Fields), values: t.Values} }
