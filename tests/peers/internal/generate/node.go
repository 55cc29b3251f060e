package generate

import "strings"

// A Node is a piece of SQL that knows simpler pieces to stand in its place.
type Node struct {
	text    string
	parts   []*Node // follow text
	simpler []*Node
}

func lit(text string) *Node { return &Node{text: text} }

// fill puts parts in the places that % marks in a pattern.
func fill(pattern string, parts ...*Node) *Node {
	n := &Node{}
	for i, text := range strings.Split(pattern, "%") {
		if i > 0 {
			n.parts = append(n.parts, parts[i-1])
		}
		n.parts = append(n.parts, lit(text))
	}
	return n
}

func list(items []*Node) *Node {
	return fill(strings.TrimPrefix(strings.Repeat(", %", len(items)), ", "), items...)
}

// or notes what may replace n.
func (n *Node) or(simpler ...*Node) *Node {
	return &Node{parts: []*Node{n}, simpler: simpler}
}

// optional notes that n may be left out.
func (n *Node) optional() *Node { return n.or(lit("")) }

// String gives the SQL.
func (n *Node) String() string {
	var out strings.Builder
	n.write(&out)
	return out.String()
}

func (n *Node) write(out *strings.Builder) {
	out.WriteString(n.text)
	for _, part := range n.parts {
		part.write(out)
	}
}

// Shrink makes n simpler in place for as long as fails holds of its SQL.
func (n *Node) Shrink(fails func(sql string) bool) {
	for n.shrinkOnce(func() bool { return fails(n.String()) }) {
		continue
	}
}

func (n *Node) shrinkOnce(stillFails func() bool) (changed bool) {
	original, size := *n, len(n.String())
	for _, candidate := range original.simpler {
		if len(candidate.String()) >= size {
			continue
		}
		if *n = *candidate; stillFails() {
			n.shrinkOnce(stillFails)
			return true
		}
		*n = original
	}
	for _, part := range n.parts {
		changed = part.shrinkOnce(stillFails) || changed
	}
	return changed
}
