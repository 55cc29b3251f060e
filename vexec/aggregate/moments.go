package aggregate

import (
	"math"

	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// moments are sums of powers of deviations from the mean, which unlike sums of
// plain powers lose nothing when the mean is large.
type moments struct{ n, mean, squares float64 }

func (m *moments) join(other *moments) {
	if m.n == 0 {
		*m = *other
	} else if other.n > 0 {
		n, delta := m.n+other.n, other.mean-m.mean
		m.squares += other.squares + delta*delta*m.n*other.n/n
		m.n, m.mean = n, m.mean+delta*other.n/n
	}
}

var momentsPart = recordPart("moments", []int{0}, (*moments).join,
	func(states []moments, groups []uint32, args []*vector.Vector) error {
		for i, x := range vector.Values[float64](args[0]) {
			m := &states[groups[i]]
			m.n++
			delta := x - m.mean
			m.mean += delta / m.n
			m.squares += delta * (x - m.mean)
		}
		return nil
	})

// A statistic computes a result from a state, if it is defined.
type statistic[S any] func(*S) (value float64, defined bool)

func spread(stat statistic[moments]) resolver { return finite(momentsPart, stat) }

func finite[S any](p part, stat statistic[S]) resolver {
	finish := finishRecords(func(s *S) (types.Value, error) {
		value, defined := stat(s)
		if defined && (math.IsInf(value, 0) || math.IsNaN(value)) {
			return types.Value{}, fault.New(fault.OutOfRange, "a variance or a moment is out of range")
		}
		return doubleIf(value, defined), nil
	})
	return onNumbers(Func{Result: types.Double, parts: []part{p}, finish: finish})
}

func sampleVariance(m *moments) (float64, bool) { return m.squares / (m.n - 1), m.n > 1 }

func populationVariance(m *moments) (float64, bool) {
	if m.n == 1 {
		return 0, true
	}
	return m.squares / m.n, m.n > 0
}

func standardError(m *moments) (float64, bool) {
	return math.Sqrt(m.squares/m.n) / math.Sqrt(m.n), m.n > 0
}

func root(variance statistic[moments]) statistic[moments] {
	return func(m *moments) (float64, bool) {
		value, defined := variance(m)
		return math.Sqrt(value), defined
	}
}

type higherMoments struct {
	moments
	cubes, fourths float64
}

func (a *higherMoments) join(b *higherMoments) {
	if a.n == 0 || b.n == 0 {
		if a.n == 0 {
			*a = *b
		}
		return
	}
	n := a.n + b.n
	step := (b.mean - a.mean) / n
	weight := step * step * step * n * a.n * b.n
	a.fourths += b.fourths + weight*step*(a.n*a.n-a.n*b.n+b.n*b.n) +
		6*step*step*(a.n*a.n*b.squares+b.n*b.n*a.squares) + 4*step*(a.n*b.cubes-b.n*a.cubes)
	a.cubes += b.cubes + weight*(a.n-b.n) + 3*step*(a.n*b.squares-b.n*a.squares)
	a.moments.join(&b.moments)
}

var higherMomentsPart = recordPart("higher moments", []int{0}, (*higherMoments).join,
	func(states []higherMoments, groups []uint32, args []*vector.Vector) error {
		for i, x := range vector.Values[float64](args[0]) {
			states[groups[i]].join(&higherMoments{moments: moments{n: 1, mean: x}})
		}
		return nil
	})

func shape(stat statistic[higherMoments]) resolver { return finite(higherMomentsPart, stat) }

func skewness(m *higherMoments) (float64, bool) {
	correction := math.Sqrt(m.n*(m.n-1)) / (m.n - 2)
	return correction * m.cubes / m.n / math.Pow(m.squares/m.n, 1.5), m.n > 2 && m.squares != 0
}

func populationKurtosis(m *higherMoments) (float64, bool) {
	return m.n*m.fourths/(m.squares*m.squares) - 3, m.n > 1 && m.squares != 0
}

func sampleKurtosis(m *higherMoments) (float64, bool) {
	excess, defined := populationKurtosis(m)
	return (m.n - 1) * ((m.n+1)*excess + 6) / ((m.n - 2) * (m.n - 3)), defined && m.n > 3
}

// comoments are the moments of pairs.
type comoments struct{ n, meanX, meanY, xx, yy, xy float64 }

func (m *comoments) join(other *comoments) {
	if m.n == 0 {
		*m = *other
	} else if other.n > 0 {
		n := m.n + other.n
		dx, dy, weight := other.meanX-m.meanX, other.meanY-m.meanY, m.n*other.n/n
		m.xx += other.xx + dx*dx*weight
		m.yy += other.yy + dy*dy*weight
		m.xy += other.xy + dx*dy*weight
		m.n, m.meanX, m.meanY = n, m.meanX+dx*other.n/n, m.meanY+dy*other.n/n
	}
}

var comomentsPart = recordPart("comoments", []int{0, 1}, (*comoments).join,
	func(states []comoments, groups []uint32, args []*vector.Vector) error {
		ys := vector.Values[float64](args[0])
		for i, x := range vector.Values[float64](args[1]) {
			m, y := &states[groups[i]], ys[i]
			m.n++
			dx, dy := x-m.meanX, y-m.meanY
			m.meanX, m.meanY = m.meanX+dx/m.n, m.meanY+dy/m.n
			m.xx, m.yy, m.xy = m.xx+dx*(x-m.meanX), m.yy+dy*(y-m.meanY), m.xy+dx*(y-m.meanY)
		}
		return nil
	})

func paired(stat statistic[comoments]) resolver {
	return onNumbers(Func{
		Result: types.Double, parts: []part{comomentsPart},
		finish: finishRecords(func(m *comoments) (types.Value, error) {
			value, defined := stat(m)
			return doubleIf(value, defined && m.n > 0), nil
		}),
	})
}

var pairCount = Func{
	Result: types.BigInt, Empty: zeroCount, parts: []part{comomentsPart},
	finish: finishRecords(func(m *comoments) (types.Value, error) {
		return types.NewInt64(types.BigInt, int64(m.n)), nil
	}),
}

func sampleCovariance(m *comoments) (float64, bool)     { return m.xy / (m.n - 1), m.n > 1 }
func populationCovariance(m *comoments) (float64, bool) { return m.xy / m.n, true }
func slope(m *comoments) (float64, bool)                { return (m.xy / m.n) / (m.xx / m.n), true }

func correlation(m *comoments) (float64, bool) {
	return m.xy / m.n / (math.Sqrt(m.xx/m.n) * math.Sqrt(m.yy/m.n)), true
}

func intercept(m *comoments) (float64, bool) {
	gradient, _ := slope(m)
	return m.meanY - gradient*m.meanX, m.xx != 0
}

func determination(m *comoments) (float64, bool) {
	if m.yy == 0 {
		return 1, m.xx != 0
	}
	r, _ := correlation(m)
	return r * r, m.xx != 0
}
