package catalog

// A Table describes a stored table.
type Table struct{ Name string }

// An Index describes an ordered key on a table.
type Index struct{ Name string }
