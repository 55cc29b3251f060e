package aggregate

import "github.com/riffledb/riffle/vexec/types"

// CountRows returns count((a, b, …)). A row is never NULL, so its fields matter only to DISTINCT.
func CountRows(fields []types.Type) *Func {
	return &Func{
		Name: "count_rows", Args: fields, Result: types.BigInt, Empty: zeroCount,
		parts: []part{rowsPart}, finish: asExported,
	}
}
