// Package vector holds columns of values in memory: the [Vector] and [Batch]
// that flow through a pipeline, and the [Table] in which operators keep rows.
//
// A vector belongs to whoever filled it, and is valid until they fill it again.
// That goes for the bytes of its strings too, so copy whatever you keep.
// Start reading at vector.go.
//
// It is part of Riffle's engine and is not offered as an API.
package vector
