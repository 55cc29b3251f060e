// Package tree is an ordered map whose versions share what they have not changed.
//
// It serves the catalog, and a table's tail, where a version is frozen at every commit
// and most keys arrive in order. General B-tree libraries allocate for each freeze and
// search for each append, which together cost more than the rest of an insert.
//
// It is part of Riffle's engine and is not offered as an API.
package tree
