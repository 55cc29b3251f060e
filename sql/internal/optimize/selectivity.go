package optimize

import (
	"math"
	"strings"

	"github.com/riffledb/riffle/sql/internal/plan"
	"github.com/riffledb/riffle/vexec/expr"
)

// The shares of rows that pass a term of which nothing better is known.
const (
	unknownShare    = 0.3
	inequalityShare = 0.4
	patternShare    = 0.05
	tailShare       = 0.02 // beyond bounds that are only typical
	weakenedShare   = 0.4
)

// restrict changes p to describe its rows that pass terms, and returns their share.
// Terms on one column narrow it in turn; different columns count as independent.
func (o *optimizer) restrict(p *profile, terms []*expr.Expr) float64 {
	total := 1.0
	for _, term := range terms {
		if term.Op == expr.And {
			total *= o.restrict(p, term.Args)
			continue
		}
		share, narrowed := o.judge(p, term)
		share = min(max(share, 0.5/max(p.rows, 1)), 1) // Statistics may be stale, so expect a row.
		changes := append(o.narrowedByArms(p, term), narrowed)
		p.thin(share)
		for _, s := range changes {
			if column := p.column(s.id); column != nil {
				*column = s
			}
		}
		total *= share
	}
	return total
}

// narrowedByArms returns what is left of each column that all arms of an OR on several columns restrict.
func (o *optimizer) narrowedByArms(p *profile, term *expr.Expr) (narrowed []spread) {
	const mostColumns = 4
	if term.Op != expr.Or || comparedColumn(term) != nil {
		return nil
	}
	columns := expr.Columns(term.Args[0])
	for _, id := range columns[:min(len(columns), mostColumns)] {
		var column plan.ColumnSet
		column.Add(id)
		if weaker := weaken(term, column); weaker != nil {
			_, s := o.judge(p, weaker)
			narrowed = append(narrowed, s)
		}
	}
	return narrowed
}

func (o *optimizer) selectivity(p *profile, terms ...*expr.Expr) float64 {
	if len(terms) == 1 && terms[0].Op != expr.And {
		share, _ := o.judge(p, terms[0])
		return min(share, 1)
	}
	return o.restrict(p.clone(), terms)
}

// judge returns the share of rows that pass term and, if it tests one column, what is left of that.
func (o *optimizer) judge(p *profile, term *expr.Expr) (share float64, narrowed spread) {
	if share, ok := o.weakened[term]; ok {
		return share, spread{}
	}
	switch {
	case term.Op == expr.Or:
		return o.judgeOr(p, term)
	case term.Op == expr.Not:
		return max(1-o.selectivity(p, term.Args[0]), 0.05), spread{}
	case term.Op == expr.Call && strings.HasSuffix(term.Func.Name, "like"):
		return o.judgePattern(p, term), spread{}
	case len(term.Args) == 0 || term.Op < expr.Eq || term.Op > expr.In:
		return unknownShare, spread{}
	}
	s := o.spreadOf(p, term.Args[0])
	present := 1 - s.nulls
	switch {
	case term.Op == expr.IsNull:
		return max(s.nulls, 0.001), spread{}
	case term.Op == expr.IsNotNull:
		share = 1
	case term.Op == expr.In:
		share = min(float64(len(term.Args)-1)/s.domain, 1)
		s.narrow(share)
	case readsColumns(term.Args[1]):
		return compareSpreads(term.Op, s, o.spreadOf(p, term.Args[1])), spread{}
	default:
		share = o.judgeComparison(&s, term.Op, term.Args[1])
	}
	if term.Args[0].Op != expr.Column {
		return share * present, spread{}
	}
	s.nulls = 0
	return share * present, s
}

func (o *optimizer) judgeOr(p *profile, term *expr.Expr) (float64, spread) {
	failing, sum := 1.0, 0.0
	for _, arm := range term.Args {
		share := o.selectivity(p, arm)
		failing, sum = failing*(1-share), sum+share
	}
	column := comparedColumn(term)
	if column == nil {
		return 1 - failing, spread{}
	}
	s := o.spreadOf(p, column)
	s.narrow(min(sum, 1))
	return min(sum, 1), s
}

func (o *optimizer) judgePattern(p *profile, term *expr.Expr) float64 {
	least := 1 / o.spreadOf(p, term.Args[0]).domain
	if pattern, ok := o.valueOf(term.Args[1]); ok && !strings.ContainsAny(pattern.Text(), "%_") {
		return least
	}
	return max(patternShare, least)
}

// judgeComparison narrows s to the values that bear op to a fixed one, and returns their share.
func (o *optimizer) judgeComparison(s *spread, op expr.Op, fixed *expr.Expr) (share float64) {
	at, known := o.measureOf(fixed)
	placed := known && s.bounded
	switch {
	case op == expr.Ne || op == expr.Distinct:
		share = 1 - 1/max(s.domain, 2)
	case isEquality(op):
		share = 1 / s.domain
		s.low, s.high, s.bounded = at, at, known
	case !placed:
		share = inequalityShare
	case s.vague:
		share = min(max(s.cut(op, at), tailShare), 1-tailShare)
	default:
		share = s.cut(op, at)
	}
	s.narrow(share)
	return share
}

// cut moves one bound of s, and returns the share of evenly spaced values that remain.
func (s *spread) cut(op expr.Op, at float64) float64 {
	width := s.high - s.low
	if width <= 0 || math.IsInf(width, 0) {
		return 1
	}
	step := width / max(s.domain-1, 1)
	switch op {
	case expr.Lt:
		s.high = min(s.high, at-step)
	case expr.Le:
		s.high = min(s.high, at)
	case expr.Gt:
		s.low = max(s.low, at+step)
	case expr.Ge:
		s.low = max(s.low, at)
	}
	s.high = max(s.high, s.low)
	return (s.high - s.low + step) / (width + step)
}

func compareSpreads(op expr.Op, a, b spread) float64 {
	switch {
	case isEquality(op):
		return 1 / keyValues(a, b)
	case !isInequality(op):
		return 1 - 1/max(keyValues(a, b), 2)
	}
	return inequalityShare
}
