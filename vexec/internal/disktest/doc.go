// Package disktest lets tests meet a disk that is full or has lost data. It
// uses the system's own limit on the size of a file, so the code under test needs no hook.
//
// It is part of Riffle's engine and is not offered as an API.
package disktest
