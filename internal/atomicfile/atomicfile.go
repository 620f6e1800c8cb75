// Package atomicfile replaces a file so that readers see either all of the old
// content or all of the new, whatever happens to the writer.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	newFileMode = 0o666 // less the umask
	maxSymlinks = 40
)

// Write replaces the file at path with what write produces, and syncs it. The
// writer is buffered. An existing file keeps its mode, and a symbolic link is
// followed. If write fails, its error is returned and nothing has changed.
//
// A device or a pipe, such as /dev/stdout, cannot be replaced and is written to.
func Write(path string, write func(io.Writer) error) error {
	return WriteFile(path, func(file *os.File) error {
		buffered := bufio.NewWriterSize(file, 64<<10)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
}

// WriteFile is Write for a caller that reads back what it has written.
func WriteFile(path string, write func(*os.File) error) error {
	old, err := os.Stat(path)
	if err == nil {
		// Renaming would get past a read-only mode, so ask for the right to write.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return cannotWrite(path, err)
		}
		if !old.Mode().IsRegular() {
			return errors.Join(write(file), file.Close())
		}
		_ = file.Close()
	}
	temp, err := createTemp(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	defer temp.discard()
	if old != nil {
		keepOwner(temp.File, old)
		// Some file systems have no modes; that is no reason to lose the content.
		_ = temp.Chmod(old.Mode().Perm())
	}
	if err := write(temp.File); err != nil {
		return err
	}
	if err := temp.replace(); err != nil {
		return cannotWrite(path, err)
	}
	SyncDir(filepath.Dir(temp.target))
	return nil
}

// Probe reports why Write could not create its file beside path. It leaves nothing behind.
func Probe(path string) error {
	temp, err := createTemp(path)
	if err != nil {
		return cannotWrite(path, err)
	}
	temp.discard()
	return nil
}

// Resolve follows symbolic links, also to a file that does not exist yet.
func Resolve(path string) (string, error) {
	for range maxSymlinks {
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(dir + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(dir, name)
		link, err := os.Readlink(path)
		if err != nil {
			return path, nil
		}
		if path = link; !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return "", errors.New("too many levels of symbolic links")
}

// SyncDir makes a folder's new entries durable, where the system can.
func SyncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}

// cannotWrite names the user's path in place of the temporary one.
func cannotWrite(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// tempFile is the new content. Its name is empty while no folder lists it.
type tempFile struct {
	*os.File
	name, target string
	unguard      func()
}

// newName returns a name beside the target that does not outlive this process.
func (t *tempFile) newName() string {
	name := filepath.Join(filepath.Dir(t.target), ".bench-"+rand.Text()+".tmp")
	t.unguard = guard(name)
	return name
}

func createTemp(path string) (*tempFile, error) {
	target, err := Resolve(path)
	if err != nil {
		return nil, err
	}
	t := &tempFile{File: openUnnamed(target), target: target, unguard: func() {}}
	if t.File != nil {
		return t, nil
	}
	t.name = t.newName()
	if t.File, err = os.OpenFile(t.name, os.O_RDWR|os.O_CREATE|os.O_EXCL, newFileMode); err != nil {
		t.unguard()
		return nil, err
	}
	return t, nil
}

func (t *tempFile) replace() error {
	if err := t.Sync(); err != nil {
		return err
	}
	if t.name == "" {
		if linkUnnamed(t.File, t.target) == nil {
			return nil
		}
		// A link cannot replace a file, so the content has a name for two system calls.
		name := t.newName()
		if err := linkUnnamed(t.File, name); err != nil {
			return err
		}
		t.name = name
	} else if err := t.Close(); err != nil { // Windows does not rename an open file.
		return err
	}
	if err := os.Rename(t.name, t.target); err != nil {
		return err
	}
	t.name = ""
	return nil
}

func (t *tempFile) discard() {
	_ = t.Close()
	if t.name != "" {
		_ = os.Remove(t.name)
	}
	t.unguard()
}
