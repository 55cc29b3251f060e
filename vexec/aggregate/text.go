package aggregate

import (
	"github.com/riffledb/riffle/vexec/fault"
	"github.com/riffledb/riffle/vexec/function"
	"github.com/riffledb/riffle/vexec/types"
	"github.com/riffledb/riffle/vexec/vector"
)

// stringAgg puts the separator before every value, and takes the first off at the end.
func stringAgg(args []Arg) (*Func, error) {
	separator := types.NewString(types.Varchar, ",")
	if len(args) == 2 {
		if args[1].Type != types.Varchar && args[1].Type != types.Null {
			return nil, nil
		}
		if args[1].Constant == nil {
			return nil, fault.New(fault.Invalid, "the separator must be a constant")
		}
		separator = args[1].Constant.Clone()
	}
	encode := func(scratch *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
		states := vector.Reset[string](scratch, types.Blob, args[0].Len())
		for i, text := range vector.Values[string](args[0]) {
			state := scratch.AllocBytes(len(separator.Text()) + len(text))
			copy(state[copy(state, separator.Text()):], text)
			states[i] = vector.AsString(state)
		}
		return scratch, nil
	}
	p := part{name: "text joined by " + separator.Text(), args: []int{0}, partial: types.Blob}
	return &Func{
		Args: []types.Type{types.Varchar}, Result: types.Varchar, Order: OrderFollowed, Collects: true,
		parts: []part{blobPart(p, encode, nil)},
		finish: finishBlobs(types.Value{}, func(state string) types.Value {
			if separator.IsNull() {
				return separator
			}
			return types.NewString(types.Varchar, state[len(separator.Text()):])
		}),
	}, nil
}

func jsonArray(args []Arg) (*Func, error) {
	p := part{name: "JSON array", args: []int{0}}
	return jsonGroup(p, "[]", []types.Type{args[0].Type}, func(dst []byte, args []*vector.Vector, row int) []byte {
		return function.AppendJSON(append(dst, ','), args[0].Value(row))
	}), nil
}

func jsonObject(args []Arg) (*Func, error) {
	p := part{name: "JSON object", args: []int{0, 1}}
	argTypes := []types.Type{types.Varchar, args[1].Type}
	return jsonGroup(p, "{}", argTypes, func(dst []byte, args []*vector.Vector, row int) []byte {
		if args[0].IsNull(row) {
			return dst
		}
		dst = function.AppendJSON(append(dst, ','), args[0].Value(row))
		return function.AppendJSON(append(dst, ':'), args[1].Value(row))
	}), nil
}

// jsonGroup joins elements that each start with a comma, and puts brackets around them.
func jsonGroup(p part, brackets string, args []types.Type, element rowEncoder) *Func {
	p.keepsNulls, p.partial = true, types.Blob
	return &Func{
		Args: args, Result: types.JSON, Order: OrderFollowed, Collects: true,
		parts: []part{blobPart(p, encodeRows(element), nil)},
		finish: finishBlobs(types.Value{}, func(state string) types.Value {
			return types.NewString(types.JSON, brackets[:1]+state[1:]+brackets[1:])
		}),
	}
}
