// Package inputs reads files that may come from anywhere and are only ever data:
// seeds, findings and inputs to replay.
package inputs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"execbench/internal/wire"
)

// MaxFiles is the most files that one folder may hold, with those below it.
const MaxFiles = 100_000

// List returns the regular files at or below path, in order. Hidden entries are passed
// over. Special files are returned as others, and so are links unless those to files are to be followed.
func List(path string, followLinks bool) (files, others []string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, nil, err
	}
	root := path
	if info.IsDir() {
		root += string(filepath.Separator) // A link to a folder counts as the folder.
	}
	err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), ".")
		switch {
		case err != nil:
			return err
		case hidden && entry.IsDir():
			return filepath.SkipDir
		case hidden || entry.IsDir():
		case len(files)+len(others) == MaxFiles:
			return fmt.Errorf("%s holds more than the limit of %d files", root, MaxFiles)
		case entry.Type().IsRegular(), followLinks && isRegular(path):
			files = append(files, path)
		default:
			others = append(others, path)
		}
		return nil
	})
	return files, others, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Read returns the content of a regular file of at most wire.MaxInput bytes.
func Read(path string) ([]byte, error) {
	// The file may have been swapped for a pipe since it was listed.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := io.ReadAll(io.LimitReader(file, wire.MaxInput+1))
	if len(data) > wire.MaxInput {
		return nil, fmt.Errorf("%s is over the limit of 1 MiB for an input", path)
	}
	return data, err
}

// Hash names content: its SHA-256 in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
