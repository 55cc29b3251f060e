package catalog

// A View is a named query. The JSON names are part of the storage format.
type View struct {
	ID    ID     `json:"id"`
	Name  string `json:"name"`
	Owner Owner  `json:"owner,omitempty"`
	// Columns renames the query's leading columns. It is usually empty.
	Columns []string `json:"columns,omitempty"`
	SQL     string   `json:"sql"`
}

// Temp reports whether v belongs to one connection.
func (v *View) Temp() bool { return v.Owner != Shared }
