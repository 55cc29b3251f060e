package sql

import (
	"context"

	"github.com/riffledb/riffle/sql/internal/ast"
	"github.com/riffledb/riffle/sql/internal/parse"
	"github.com/riffledb/riffle/vexec/fault"
)

// A Script is the statements of one text, with their plans. It belongs to its session.
type Script struct {
	session    *Session
	text       string
	statements []statement
}

// A statement is one statement of a script.
type statement struct {
	*ast.Parsed
	plans []*prepared // the newest last
}

// A Result is what a script changed.
type Result struct {
	// Changed counts the rows that the script's statements inserted, updated and
	// deleted, apart from those of cascades.
	Changed int64
	// LastInsertID is the integer key of the last row that the session inserted.
	LastInsertID int64
}

// Prepare parses text. Names are looked up only when a statement runs, since one
// statement may create what the next uses.
func (s *Session) Prepare(text string) (_ *Script, err error) {
	defer fault.Recover(&err)
	if script := s.scripts.get(text); script != nil {
		return script, nil
	}
	parsed, err := parse.Script(text)
	if err != nil {
		return nil, fault.Locate(err, text)
	}
	script := &Script{session: s, text: text, statements: make([]statement, len(parsed))}
	for i := range parsed {
		script.statements[i].Parsed = parsed[i]
	}
	s.scripts.put(script)
	return script, nil
}

// Exec runs the statements in order, up to the first that fails, and discards their rows.
func (s *Script) Exec(ctx context.Context, args []Arg) (Result, error) {
	var changed int64
	err := s.each(args, func(stmt *statement, _ bool) error {
		_, err := s.session.run(ctx, stmt, false)
		changed += s.session.call.changed
		return err
	})
	return Result{Changed: changed, LastInsertID: s.session.lastInsertID.Load()}, err
}

// Query is like Exec, and returns the rows of the first statement that has a
// result, from which [Rows.Following] leads to the others. Only the last
// statement streams, so that all have run even if the caller reads nothing.
func (s *Script) Query(ctx context.Context, args []Arg) (*Rows, error) {
	var first, latest *Rows
	err := s.each(args, func(stmt *statement, isLast bool) error {
		rows, err := s.session.run(ctx, stmt, true)
		if rows == nil {
			return err
		}
		rows.text = s.text
		if first == nil {
			first = rows
		} else {
			latest.following = rows
		}
		latest = rows
		if isLast {
			return nil
		}
		return rows.buffer(s.session.store.pool)
	})
	if err != nil {
		return nil, err
	}
	if first == nil {
		first = &Rows{header: &header{}}
	}
	return first, nil
}

// each calls run for each statement, with its arguments in the session's environment.
func (s *Script) each(args []Arg, run func(stmt *statement, isLast bool) error) error {
	if err := s.checkArgs(args); err != nil {
		return err
	}
	env, taken := &s.session.env, 0
	for i := range s.statements {
		stmt := &s.statements[i]
		env.Params, taken = stmt.takeArgs(env.Params[:0], args, taken)
		err := run(stmt, i == len(s.statements)-1)
		if len(s.statements) > maxPlannedStatements {
			stmt.plans = nil
		}
		if err != nil {
			return fault.Locate(fault.Place(err, stmt.Span()), s.text)
		}
	}
	return nil
}

const (
	// A longer script is a dump or a migration, which will not run again.
	maxPlannedStatements = 32

	maxCachedScripts = 128
	maxCachedBytes   = 256 << 10
)

// A scriptCache remembers recent scripts by their text. It keeps two generations,
// and drops the older when the newer fills, so a hit costs one map lookup.
type scriptCache struct {
	newer, older map[string]*Script
	newerBytes   int
}

func (c *scriptCache) get(text string) *Script {
	script := c.newer[text]
	if script == nil {
		if script = c.older[text]; script != nil {
			c.put(script)
		}
	}
	return script
}

func (c *scriptCache) put(script *Script) {
	if len(script.text) > maxCachedBytes/4 {
		return
	}
	if c.newer == nil || len(c.newer) == maxCachedScripts || c.newerBytes > maxCachedBytes {
		c.newer, c.older, c.newerBytes = map[string]*Script{}, c.newer, 0
	}
	c.newer[script.text] = script
	c.newerBytes += len(script.text)
}
