//go:build !linux

package lean

import "errors"

// Serve needs Linux.
func Serve(bool) error { return errors.New("the built-in fork server needs Linux") }
