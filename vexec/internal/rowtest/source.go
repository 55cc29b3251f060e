package rowtest

import (
	"math/rand/v2"

	"github.com/riffledb/riffle/vexec/pipeline"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

const unitRows = 3000

// A Source is a node that yields Rows in batches of random sizes and forms.
type Source struct {
	Types []types.Type
	Rows  []Row
	Seed  uint64
	Flat  bool // no other forms
}

// Run implements [pipeline.Node].
func (s *Source) Run(x *pipeline.Execution, out pipeline.Consumer) error {
	units := (len(s.Rows) + unitRows - 1) / unitRows
	return x.Produce(units, out, func(_ *pipeline.Worker, next pipeline.Operator) func(int) error {
		return func(unit int) error {
			rows := s.Rows[unit*unitRows : min(len(s.Rows), (unit+1)*unitRows)]
			random := rand.New(rand.NewPCG(s.Seed, uint64(unit)))
			whole, view := s.batchOf(rows, random), vector.NewBatch(len(s.Types))
			for first := 0; first < len(rows); first += view.N {
				view.View(whole, first, min(len(rows)-first, 1+random.IntN(vector.BatchRows)))
				if err := next.Push(view); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

func (s *Source) batchOf(rows []Row, random *rand.Rand) *vector.Batch {
	b := vector.NewBatch(len(s.Types))
	for column, v := range b.Cols {
		places, codes := make(map[types.Value]uint32), make([]uint32, len(rows))
		base := new(vector.Vector)
		base.Reset(s.Types[column], len(rows))
		for i, row := range rows {
			code, ok := places[row[column]]
			if !ok {
				code, places[row[column]] = uint32(len(places)), uint32(len(places))
				setWithNoise(base, int(code), row[column], random)
			}
			codes[i] = code
		}
		base.Truncate(len(places))
		switch form := random.IntN(4); {
		case form == 0 || s.Flat:
			vector.Gather(v, base, codes)
		case form == 1 && len(places) == 1:
			v.SetConstant(rows[0][column], len(rows))
		case form == 1:
			v.SetDictionary(base, codes)
		default:
			base.Freeze()
			v.SetDictionary(base, codes)
		}
	}
	return b
}

// setWithNoise leaves rubbish under a NULL, which nothing may read.
func setWithNoise(v *vector.Vector, row int, value types.Value, random *rand.Rand) {
	if !value.IsNull() {
		v.Set(row, value)
		return
	}
	if v.Type.Physical() == types.PhysicalString {
		v.Set(row, types.NewString(v.Type, "rubbish"))
	} else {
		v.Set(row, types.NewInt64(v.Type, random.Int64()>>random.IntN(64)))
	}
	v.SetNull(row)
}
