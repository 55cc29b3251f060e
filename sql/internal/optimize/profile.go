package optimize

import (
	"math"
	"slices"
	"strings"

	"github.com/riffledb/riffle/vexec/expr"
	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/types"
)

// A profile is an estimate of a node's rows.
type profile struct {
	rows float64
	// cost is the nanoseconds of one core that making them takes, without runtime filters.
	cost    float64
	columns []spread
}

// A spread is an estimate of the values of a column or an expression.
type spread struct {
	id expr.ColumnID
	// distinct counts the values present. They are a sample of domain values:
	// those that would be present but for terms on other columns.
	distinct, domain float64
	// universe is the number of rows in the table or grouping that the values come from.
	universe float64
	nulls    float64 // a share of the rows
	// low and high are in the units of measure, and mean something only if bounded.
	low, high float64
	bounded   bool
	// vague means that the bounds are typical values, and not the extremes.
	vague bool
}

// guess describes values of which nothing is known.
func guess(id expr.ColumnID, rows float64) spread {
	return spread{id: id, distinct: max(rows, 1), domain: max(rows, 1), universe: max(rows, 1)}
}

func (p *profile) clone() *profile {
	return &profile{rows: p.rows, cost: p.cost, columns: slices.Clone(p.columns)}
}

func (p *profile) load() load { return load{p.rows, float64(len(p.columns))} }

func (p *profile) column(id expr.ColumnID) *spread {
	for i := range p.columns {
		if p.columns[i].id == id {
			return &p.columns[i]
		}
	}
	return nil
}

// thin keeps a random share of the rows.
func (p *profile) thin(share float64) {
	for i := range p.columns {
		p.columns[i].thin(p.rows, share)
	}
	p.rows *= share
}

func (s *spread) thin(rows, share float64) {
	if share < 1 && rows > 0 {
		repeats := max(rows/s.distinct, 1)
		s.distinct = max(s.distinct*-math.Expm1(repeats*math.Log1p(-share)), 1)
	}
}

// narrow keeps a share of the values themselves.
func (s *spread) narrow(share float64) {
	s.distinct, s.domain = max(s.distinct*share, 1), max(s.domain*share, 1)
}

const microsPerDay = 86400e6

// measure places v on a line that a cast keeps: numbers by their value, dates and timestamps in days.
func measure(v types.Value) (float64, bool) {
	switch t := v.Type; {
	case v.IsNull():
		return 0, false
	case t == types.Double:
		return v.Float64(), !math.IsNaN(v.Float64()) && !math.IsInf(v.Float64(), 0)
	case t.IsExact():
		return types.DecimalToFloat(v.Int128(), int(t.Scale)), true
	case t == types.Timestamp:
		return float64(v.Int64()) / microsPerDay, true
	case t.Physical() == types.PhysicalInt64:
		return float64(v.Int64()), true
	case t == types.Varchar:
		position, weight := 0.0, 1.0
		for _, b := range []byte(v.Text()[:min(len(v.Text()), 6)]) {
			weight /= 256
			position += float64(b) * weight
		}
		return position, true
	}
	return 0, false
}

// valueOf returns the present value of an expression that reads no column.
func (o *optimizer) valueOf(e *expr.Expr) (types.Value, bool) {
	if e.Op == expr.Const {
		return e.Value, true
	}
	unknown := e.Contains(func(part *expr.Expr) bool {
		return part.Op == expr.Column || part.Op == expr.Call && part.Func.Volatility != function.Immutable ||
			part.Op == expr.Param && (part.Index >= len(o.Params) || o.Params[part.Index].Type != part.Type)
	})
	if unknown {
		return types.Value{}, false
	}
	if e.Op == expr.Param {
		return o.Params[e.Index], true
	}
	value, err := expr.Eval(e, &function.Env{Params: o.Params})
	return value, err == nil
}

func (o *optimizer) measureOf(e *expr.Expr) (float64, bool) {
	value, ok := o.valueOf(e)
	if !ok {
		return 0, false
	}
	return measure(value)
}

// spreadOf estimates the values of e over the rows of p.
func (o *optimizer) spreadOf(p *profile, e *expr.Expr) spread {
	const levels = 12 // Each level looks at all below it, and little is known of a deeper expression anyway.
	return o.spreadWithin(p, e, levels)
}

func (o *optimizer) spreadWithin(p *profile, e *expr.Expr, levels int) spread {
	switch {
	case e.Op == expr.Column:
		if s := p.column(e.ID); s != nil {
			return *s
		}
		return guess(e.ID, p.rows)
	case isFixed(e):
		s := guess(0, 1)
		s.low, s.bounded = o.measureOf(e)
		s.high = s.low
		return s
	case levels == 0:
		return guess(0, p.rows)
	case e.Op == expr.Cast || e.Op == expr.TryCast:
		s := o.spreadWithin(p, e.Args[0], levels-1)
		s.bounded = s.bounded && e.Type != types.Varchar && e.Args[0].Type != types.Varchar
		return s
	case e.Type == types.Boolean:
		return guess(0, 2)
	case e.Op == expr.Call && len(e.Args) > 0:
		if s, ok := o.spreadOfCall(p, e, levels-1); ok {
			return s
		}
	case isVolatile(e):
		return guess(0, p.rows)
	}
	combined := guess(0, 1)
	for i, arg := range e.Args {
		s := o.spreadWithin(p, arg, levels-1)
		switch {
		case e.Op == expr.Case && !isBranch(e, i):
		case e.Op == expr.Call:
			combined.distinct, combined.domain = combined.distinct*s.distinct, combined.domain*s.domain
		default:
			combined.distinct, combined.domain = combined.distinct+s.distinct, combined.domain+s.domain
		}
		combined.universe = max(combined.universe, s.universe)
	}
	combined.distinct = min(combined.distinct, max(p.rows, 1))
	combined.domain = max(min(combined.domain, combined.universe), combined.distinct)
	return combined
}

// calendarParts gives the number of values of the date parts that repeat.
var calendarParts = map[string]float64{
	"quarter": 4, "month": 12, "week": 53, "day": 31, "dayofweek": 7, "dayofyear": 366, "hour": 24, "minute": 60,
}

// spreadOfCall knows the functions of one column that shift its values or gather them into few.
func (o *optimizer) spreadOfCall(p *profile, e *expr.Expr, levels int) (spread, bool) {
	name, subject, last := e.Func.Name, e.Args[0], e.Args[len(e.Args)-1]
	if name == "date_part" {
		name, subject = strings.ToLower(subject.Value.Text()), last
	}
	operand, known := o.measureOf(last)
	values := calendarParts[name]
	switch {
	case name == "%" && known:
		values = math.Abs(operand)
	case (name == "substring" || name == "left") && known && (len(e.Args) == 3 || name == "left"):
		values = math.Pow(12, operand)
	case values == 0 && name != "year" && (!known || len(e.Args) != 2 || name != "+" && name != "-"):
		return spread{}, false
	}
	s := o.spreadWithin(p, subject, levels)
	switch {
	case name == "+":
		s.low, s.high = s.low+operand, s.high+operand
		return s, true
	case name == "-":
		s.low, s.high = s.low-operand, s.high-operand
		return s, true
	case name == "year" && s.bounded:
		s.low, s.high = math.Floor(1970+s.low/365.2425), math.Floor(1970+s.high/365.2425)
		values = s.high - s.low + 1
	case name == "year":
		values = 20
	default:
		s.bounded = false
	}
	s.distinct, s.domain = max(min(s.distinct, values), 1), max(min(s.domain, values), 1)
	return s, true
}
