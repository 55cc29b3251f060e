package aggregate

import (
	"github.com/riffledb/riffle/vexec/kernel"
	"github.com/riffledb/riffle/vexec/memory"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// States holds what the calls of a [Layout] know of each group. Groups are
// numbered from 0. Any number of goroutines may export while none changes it.
type States struct {
	layout       *Layout
	accumulators []accumulator

	args     []*vector.Vector
	gathered [maxArgs]vector.Vector
	selected []uint16
	groups   []uint32
}

// maxArgs is the most arguments that a part reads.
const maxArgs = 2

var groupZero [vector.BatchRows]uint32

// NewStates returns states for no groups yet.
func (l *Layout) NewStates(account *memory.Account) *States {
	s := &States{layout: l, accumulators: make([]accumulator, len(l.parts))}
	for i, p := range l.parts {
		s.accumulators[i] = p.make(account)
	}
	return s
}

// Resize drops the groups from n on, or adds empty ones up to it.
func (s *States) Resize(n int) error {
	for _, a := range s.accumulators {
		if err := a.resize(n); err != nil {
			return err
		}
	}
	return nil
}

// Update adds row i of b to group groups[i], for the calls of one feed. With
// nil for groups, every row goes to group 0.
func (s *States) Update(feed int, groups []uint32, b *vector.Batch) error {
	for i, p := range s.layout.parts {
		if p.feed != feed {
			continue
		}
		if err := s.update(s.accumulators[i], p, groups, b); err != nil {
			return err
		}
	}
	return nil
}

func (s *States) update(a accumulator, p boundPart, groups []uint32, b *vector.Batch) error {
	s.args = s.args[:0]
	for _, column := range p.columns {
		s.args = append(s.args, b.Cols[column])
	}
	rows := vector.AllRows(b.N)
	if p.filter != NoFilter {
		condition := b.Cols[p.filter]
		s.selected = vector.Sized(s.selected, b.N)
		rows = kernel.SelectRange(s.selected, vector.Values[int64](condition), 1, 1)
		rows = vector.KeepValid(rows, condition.Validity())
	}
	if !p.keepsNulls {
		for _, arg := range s.args {
			rows = s.withoutNulls(rows, arg)
		}
	}
	if len(rows) == 0 {
		return nil
	}
	if len(rows) < b.N {
		groups = s.narrow(groups, rows)
	}
	if groups != nil {
		return a.update(groups, s.args)
	}
	if r, ok := a.(reducer); ok {
		return r.reduce(s.args, len(rows))
	}
	return a.update(groupZero[:len(rows)], s.args)
}

func (s *States) withoutNulls(rows []uint16, v *vector.Vector) []uint16 {
	valid := v.Validity()
	if valid == nil || valid.Count(v.Len()) == v.Len() {
		return rows
	}
	s.selected = append(s.selected[:0], rows...)
	return vector.KeepValid(s.selected, valid)
}

// narrow keeps the given rows of s.args and of groups.
func (s *States) narrow(groups []uint32, rows []uint16) []uint32 {
	for i, arg := range s.args {
		vector.Gather(&s.gathered[i], arg, rows)
		s.args[i] = &s.gathered[i]
	}
	if groups == nil {
		return nil
	}
	s.groups = vector.Sized(s.groups, len(rows))
	for i, row := range rows {
		s.groups[i] = groups[row]
	}
	return s.groups
}

// Merge adds row i of what other states of the same layout exported to group
// groups[i], as if its rows came after the group's own.
func (s *States) Merge(groups []uint32, partials []*vector.Vector) error {
	for i, a := range s.accumulators {
		s.args = append(s.args[:0], partials[i])
		targets := groups
		if rows := s.withoutNulls(vector.AllRows(len(groups)), partials[i]); len(rows) < len(groups) {
			targets = s.narrow(groups, rows)
		}
		if err := a.merge(targets, s.args[0]); err != nil {
			return err
		}
	}
	return nil
}

// Combine adds group src[i] to another group dst[i], one pair after the other.
func (s *States) Combine(dst, src []uint32) error {
	for _, a := range s.accumulators {
		if err := a.combine(dst, src); err != nil {
			return err
		}
	}
	return nil
}

// Export fills partials with the states of groups. They are valid until s changes.
func (s *States) Export(partials []*vector.Vector, groups []uint32) {
	for i, a := range s.accumulators {
		a.export(partials[i], groups)
	}
}

// Bytes returns the memory that s holds.
func (s *States) Bytes() int64 {
	var bytes int64
	for _, a := range s.accumulators {
		bytes += a.bytes()
	}
	return bytes
}

// Close frees the memory of s, which leaves it with no groups.
func (s *States) Close() {
	for _, a := range s.accumulators {
		a.close()
	}
}

// Finish fills a vector of results for each call, from what [States.Export] gave.
// They are valid as long as partials are. It may reorder the values inside a state.
func (l *Layout) Finish(results, partials []*vector.Vector) error {
	var own []*vector.Vector
	for i, call := range l.calls {
		own = own[:0]
		for _, p := range l.partOf[i] {
			own = append(own, partials[p])
		}
		if err := call.Func.finish(results[i], call.Func.Result, own); err != nil {
			return err
		}
	}
	return nil
}

// asExported finishes a function whose one state is its result.
func asExported(out *vector.Vector, result types.Type, partials []*vector.Vector) error {
	out.View(partials[0], 0, partials[0].Len())
	out.Type = result
	return nil
}
