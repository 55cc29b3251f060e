package function

// An Entry is a line of the reference.
type Entry struct {
	Signature, Summary string
	Aliases            []string
}

// A Section is a heading of the reference and what stands below it.
type Section struct {
	Title, Note string
	Entries     []Entry
}

// Sections describes the registry to the test that writes the reference, which
// is outside this package because the aggregates import it.
func Sections() (sections []Section) {
	for _, c := range categories() {
		section := Section{Title: c.title, Note: c.note}
		for _, d := range c.definitions {
			section.Entries = append(section.Entries, Entry{d.signature, d.summary, d.aliases})
		}
		sections = append(sections, section)
	}
	return sections
}
