//go:build !noparquet

package files

import "github.com/riffledb/riffle/vexec/parquet"

var (
	openParquet    = parquet.Open
	parquetEncoder = parquet.Encoder
)
