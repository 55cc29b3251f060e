package group

import (
	"cmp"
	"slices"

	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/vector"
)

// A table clustered on its key needs no search at all: while one integer key
// never falls, a row is in the last group or starts the next. The workers' groups
// then overlap only where one unit of the input ends and the next begins.

// assignRising is like assign, unless the key falls or is NULL.
func (x *index) assignRising(key *vector.Vector) bool {
	values := vector.Values[int64](key)
	if valid := key.Validity(); valid != nil && valid.Count(len(values)) < len(values) {
		return false
	}
	groups, fresh := x.groups[:len(values)], x.fresh[:len(values)]
	last, added := uint32(x.len()-1), uint32(0)
	previous := values[0]
	if x.len() > 0 {
		previous = x.integerKeys()[last]
	} else {
		fresh[0], groups[0], added = 0, 0, 1
	}
	for i := int(added); i < len(values); i++ {
		value := values[i]
		if value < previous {
			return false
		}
		fresh[added] = uint16(i)
		var step uint32
		if value != previous {
			step = 1
		}
		added += step
		groups[i], previous = last+added, value
	}
	x.fresh = fresh[:added]
	return true
}

func (x *index) integerKeys() []int64 { return vector.Values[int64](x.rows.Column(0)) }

// A stretch is consecutive groups of one table.
type stretch struct {
	table    *table
	first, n int
}

func (s stretch) keys() []int64 { return s.table.index.integerKeys()[s.first:][:s.n] }

// A seam is a group that two tables have.
type seam struct{ into, from stretch }

// interleave plans the output of tables whose keys all rose, in order of key. It
// gives up on any others, and if the tables take turns too often.
func interleave(tables []*table) (stretches []stretch, seams []seam, ok bool) {
	const groupsPerTurn = 256
	var rest []stretch
	turns := 0
	for _, t := range tables {
		if t.index.search != byRun || !t.shelf.isEmpty() {
			return nil, nil, false
		}
		rest, turns = append(rest, stretch{t, 0, t.len()}), turns+t.len()/groupsPerTurn
	}
	for ; turns >= 0; turns-- {
		if rest = slices.DeleteFunc(rest, func(s stretch) bool { return s.n == 0 }); len(rest) == 0 {
			return stretches, seams, true
		}
		slices.SortStableFunc(rest, func(a, b stretch) int { return cmp.Compare(a.keys()[0], b.keys()[0]) })
		taken := &rest[0]
		n := taken.n
		if len(rest) > 1 {
			n, _ = slices.BinarySearch(taken.keys(), rest[1].keys()[0])
		}
		if n == 0 {
			taken, n, seams = &rest[1], 1, append(seams, seam{rest[0], rest[1]})
		} else {
			stretches = appendStretch(stretches, stretch{taken.table, taken.first, n})
		}
		taken.first, taken.n = taken.first+n, taken.n-n
	}
	return nil, nil, false
}

// appendStretch cuts s into units of work.
func appendStretch(stretches []stretch, s stretch) []stretch {
	// Units go by bytes too, since a few groups with long lists can take long to finish.
	const maxGroups, maxBytes = 2 * vector.BatchRows, 1 << 20
	unitGroups := int(min(maxGroups, 1+maxBytes*int64(s.table.len())/(1+s.table.states.Bytes())))
	for done := 0; done < s.n; done += unitGroups {
		stretches = append(stretches, stretch{s.table, s.first + done, min(unitGroups, s.n-done)})
	}
	return stretches
}

func (a *aggregation) emitStretches(stretches []stretch, seams []seam, out pipeline.Consumer) error {
	reader := a.newReader()
	for _, s := range seams {
		partials := reader.read(s.from.table, s.from.first, 1).Cols[len(a.keys.stored):]
		if err := s.into.table.states.Merge([]uint32{uint32(s.into.first)}, partials); err != nil {
			return err
		}
	}
	return a.x.Produce(len(stretches), out, func(_ *pipeline.Worker, next pipeline.Operator) func(int) error {
		reader := a.newReader()
		return func(unit int) error { return reader.each(stretches[unit], next.Push) }
	})
}
