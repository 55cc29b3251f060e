package disktest

// A Disk is the file system as one test's process sees it.
type Disk interface {
	// WithRoom calls do while a write that would make any file longer than bytes fails.
	WithRoom(bytes int, do func())
	// OpenFiles returns a path to each file below folder that is open, even if it has no name any more.
	OpenFiles(folder string) []string
}
