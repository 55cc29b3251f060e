// Package files is the way from SQL to data files: [Open] makes a source of CSV,
// JSON or Parquet files, and [Create] writes them.
//
// It owns what the formats share: globs, Hive-style folders, handing out work,
// and never leaving half a file under its final name. The build tag noparquet
// leaves Parquet out. Start reading at open.go.
//
// It is part of Riffle's engine and is not offered as an API.
package files
