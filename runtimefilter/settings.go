package runtimefilter

import (
	"slices"
	"strings"

	"github.com/riffledb/riffle/vexec/fault"
)

// A Kind is a way to summarize keys.
type Kind string

// The kinds.
const (
	Auto   Kind = "auto"    // as a setting: let the gate choose
	Empty  Kind = "empty"   // no key can match
	Bounds Kind = "bounds"  // the least and greatest value of each key column
	InList Kind = "in_list" // a few keys, sorted
	Bitmap Kind = "bitmap"  // a bit for each integer in a modest span
	Bloom  Kind = "bloom"   // anything else
)

// ParseKind returns the kind with the given name, in any case.
func ParseKind(name string) (Kind, error) {
	kind := Kind(strings.ToLower(name))
	if !slices.Contains([]Kind{Auto, Empty, Bounds, InList, Bitmap, Bloom}, kind) {
		return "", fault.New(fault.Invalid,
			"%q is no kind of filter: use auto, empty, bounds, in_list, bitmap or bloom", name)
	}
	return kind, nil
}

// Settings are the session's dynamicFilter settings.
type Settings struct {
	Enabled bool
	// MaxSelectivity is the share of rows that a filter may keep and still test rows.
	MaxSelectivity float64
	// SampleRows is how many rows a stream tests before the guard judges.
	SampleRows int64
	// Force names the kind to use wherever it can hold the keys, past gate and guard.
	Force Kind
}

// DefaultSettings returns the settings of a new session.
func DefaultSettings() Settings {
	return Settings{Enabled: true, MaxSelectivity: 0.95, SampleRows: 65536, Force: Auto}
}

func (s Settings) forced() bool { return s.Force != Auto && s.Force != "" }
