package sql

import (
	"net/url"
	"path/filepath"
	"strings"

	"github.com/riffledb/riffle/sql/internal/setting"
	"github.com/riffledb/riffle/vexec/fault"
)

// A config is what a data source name says.
type config struct {
	path      string // empty for a database in memory
	readOnly  bool
	mustExist bool
	// smallLimits makes storage fold and merge within dozens of rows, for tests.
	smallLimits bool
	settings    setting.Values
	// setsMemoryLimit tells a limit that was asked for from the default, which
	// must not override that of a store already open.
	setsMemoryLimit bool
}

// parseDSN reads path[?key=value&…]. The path is taken as it stands, unless it
// starts with "file:", which allows %3F for a question mark.
func parseDSN(dsn string) (config, error) {
	path, query, _ := strings.Cut(dsn, "?")
	c := config{path: path, settings: setting.Defaults()}
	if escaped, ok := strings.CutPrefix(path, "file:"); ok {
		var err error
		if c.path, err = url.PathUnescape(strings.TrimPrefix(escaped, "//")); err != nil {
			return config{}, fault.New(fault.Invalid, "bad path in the data source name: %w", err)
		}
		if rest, ok := strings.CutPrefix(c.path, "/"); ok && filepath.VolumeName(rest) != "" {
			c.path = rest // file:///C:/data, on Windows
		}
	}
	if c.path == ":memory:" {
		c.path = ""
	}
	for pair := range strings.SplitSeq(query, "&") {
		if pair == "" {
			continue
		}
		unescaped, err := url.PathUnescape(pair)
		if err != nil {
			return config{}, fault.New(fault.Invalid, "bad key %q in the data source name: %w", pair, err)
		}
		key, value, _ := strings.Cut(unescaped, "=")
		if err := c.set(key, value); err != nil {
			return config{}, fault.New(fault.CodeOf(err), "in the data source name: %w", err)
		}
	}
	return c, nil
}

func (c *config) set(key, value string) (err error) {
	switch strings.ToLower(key) {
	case "mode":
		return c.setMode(value)
	case "debug_small_storage":
		if c.smallLimits, err = setting.ParseBool(value); err != nil {
			return fault.New(fault.Invalid, "%s cannot be %q: %w", key, value, err)
		}
		return nil
	}
	s, err := setting.Find(key)
	if err != nil {
		return err
	}
	c.setsMemoryLimit = c.setsMemoryLimit || s.Name == setting.MemoryLimit
	return s.Set(&c.settings, value)
}

func (c *config) setMode(value string) error {
	switch value {
	case "ro":
		c.readOnly = true
	case "rw", "rwc":
		c.readOnly, c.mustExist = false, value == "rw"
	case "memory":
		c.path = ""
	default:
		return fault.New(fault.Invalid, "mode cannot be %q: it takes ro, rw, rwc or memory", value)
	}
	return nil
}
