package sql

import (
	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/ddl"
	"github.com/riffledb/riffle/sql/internal/write"
	"github.com/riffledb/riffle/vexec/pipeline"
)

// change runs INSERT, UPDATE, DELETE or TRUNCATE.
func (c *call) change(stmt ast.Stmt) (*Rows, error) {
	return c.changeBy(func() (*prepared, error) { return c.prepare(stmt) })
}

// changeBy runs the write that prepare plans once the call has the writer's place.
func (c *call) changeBy(prepare func() (*prepared, error)) (*Rows, error) {
	var p *prepared
	var outcome write.Outcome
	err := c.writing(func() (err error) {
		if p, err = prepare(); err == nil {
			outcome, err = c.write(p)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	c.changed = outcome.Changed
	c.session.lastChanged.Store(outcome.Changed)
	if outcome.Inserted {
		c.session.lastInsertID.Store(outcome.LastKey)
	}
	if p.header == nil || !c.wantsRows {
		return nil, nil
	}
	return &Rows{header: p.header, values: outcome.Returned}, nil
}

func (c *call) write(p *prepared) (write.Outcome, error) {
	s := c.session
	if p.direct != nil && c.explanation == nil {
		rows, ok, err := p.direct.Run(c.reader, s.scratch[:0])
		if s.scratch = rows; err != nil {
			return write.Outcome{}, err
		}
		if ok {
			defer clear(rows)
			return s.writer.WriteRows(c.tx, p.write, rows)
		}
	}
	if c.explanation != nil {
		c.explanation.action = p.write.String()
	}
	return s.writer.WriteAll(c.tx, p.write, func(sink pipeline.Sink) error { return c.execute(p.query, sink) })
}

// define runs CREATE, ALTER or DROP.
func (c *call) define(stmt ast.Stmt) error {
	s := c.session
	editor := ddl.Editor{Host: c, Writer: s.writer, Session: s.owner}
	editor.ForwardReferences = s.txn != nil || s.writer.DeferAll
	err := c.writing(func() error {
		editor.Tx = c.tx
		return editor.Run(stmt)
	})
	if s.hasTemp = s.hasTemp || editor.MadeTemp; err == nil {
		c.changed = editor.Loaded
	}
	return err
}
