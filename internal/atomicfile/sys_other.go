//go:build !linux

package atomicfile

import (
	"errors"
	"io/fs"
	"os"
)

func openUnnamed(string) *os.File { return nil }

func linkUnnamed(*os.File, string) error { return errors.ErrUnsupported }

func keepOwner(*os.File, fs.FileInfo) {}

func guard(string) (release func()) { return func() {} }
