// Package parquet reads and writes Parquet files.
//
// arrow-go parses footers and indexes, decompresses, writes, and decodes the
// rarer encodings. Plain and dictionary pages are decoded here, which keeps
// dictionary codes and costs a fraction of arrow-go's typed readers. A page is
// read only when a scan asks for one of its rows. Start reading at dataset.go.
//
// It is part of Riffle's engine and is not offered as an API.
package parquet
