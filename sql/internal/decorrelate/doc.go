// Package decorrelate rewrites lateral joins, whose right side reads the left
// side's row, as ordinary ones, so that no subquery runs once for each row.
//
// It works from the innermost join outwards, and has two methods. Where it can,
// it pulls the terms that read the outer row up into the join's condition
// (pull.go). Otherwise it pushes the distinct outer values down through the
// subquery, as Neumann and Kemper's "Unnesting Arbitrary Queries" does
// (domain.go). Start reading at decorrelate.go.
//
// It is part of Riffle's engine and is not offered as an API.
package decorrelate
