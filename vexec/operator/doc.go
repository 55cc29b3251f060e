// Package operator holds the small pipeline nodes, a file to each: those that
// make rows, reshape them, count them or keep them for several readers.
//
// It is part of Riffle's engine and is not offered as an API.
package operator
