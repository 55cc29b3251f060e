//go:build linux || darwin || freebsd || netbsd || openbsd

package folder

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// lockDirectory locks the folder itself. Unlike a POSIX record lock, this one
// needs no writable file, excludes this process too, whatever path it comes by,
// and survives the process reading the folder's files.
func lockDirectory(path string) (io.Closer, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		return dir, nil
	}
	_ = dir.Close()
	if errors.Is(err, unix.EWOULDBLOCK) {
		return nil, err
	}
	return nil, errors.ErrUnsupported // as on some network file systems
}
