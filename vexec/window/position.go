package window

import "github.com/riffledb/riffle/vexec/vector"

// A span is the places from start up to end. It is empty if they are equal.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// A position says where the rows of a batch lie in their sequence.
type position struct {
	first      int
	places     []uint32
	input      []*vector.Vector
	partitions []span
	peers      []span // only if some call reads them
}

func (p *position) moveTo(s *sequence, first, n int) {
	p.first, p.places = first, placesFrom(p.places, first, n)
	p.partitions = spansAround(p.partitions, s.partitions, first, n)
	if s.peers != nil {
		p.peers = spansAround(p.peers, s.peers, first, n)
	}
}

// spansAround returns for n places from first on the span between the marks around each.
func spansAround(scratch []span, starts *marks, first, n int) []span {
	spans := vector.Sized(scratch, n)
	current := span{starts.nth(starts.rank(first+1) - 1), starts.next(first + 1)}
	for i := range spans {
		if first+i == current.end {
			current = span{current.end, starts.next(current.end + 1)}
		}
		spans[i] = current
	}
	return spans
}
