// Package spill keeps batches in temporary files, for operators whose rows
// outgrow memory_limit. Start reading at file.go.
//
// It is part of Riffle's engine and is not offered as an API.
package spill
