//go:build !(linux || darwin || freebsd || netbsd || openbsd)

package folder

import (
	"errors"
	"io"
)

// lockDirectory leaves locking to a file, which Windows opens exclusively.
func lockDirectory(string) (io.Closer, error) { return nil, errors.ErrUnsupported }
