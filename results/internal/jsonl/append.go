package jsonl

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"execbench/internal/atomicfile"
	"execbench/results/internal/textenc"
)

// Append adds a line, which ends in a newline, to the file at path and syncs it. The line
// starts afresh whatever precedes it, and takes the file's encoding and line ending.
// If it cannot be written whole, the file is put back as it was. The caller holds the lock.
func Append(path string, line []byte) error {
	_, err := os.Lstat(path)
	created := errors.Is(err, fs.ErrNotExist)
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	err = errors.Join(appendTo(file, line), file.Close())
	if created && err != nil {
		_ = os.Remove(path)
	} else if created {
		atomicfile.SyncDir(filepath.Dir(path))
	}
	return err
}

func appendTo(file *os.File, line []byte) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		_, err := file.Write(line)
		return err
	}
	if line, err = continuation(file, info.Size(), line); err != nil {
		return err
	}
	if _, err = file.Write(line); err == nil {
		err = file.Sync()
	}
	if err != nil {
		return errors.Join(err, os.Truncate(file.Name(), info.Size()))
	}
	return nil
}

// continuation returns the bytes that put line on a line of its own at the end of file.
func continuation(file io.ReaderAt, size int64, line []byte) ([]byte, error) {
	const tailSize = 8 // even, so that the tail starts on a UTF-16 unit
	head := make([]byte, min(size, textenc.HeadSize))
	tail := make([]byte, min(size, tailSize+size%2))
	if _, err := file.ReadAt(head, 0); err != nil {
		return nil, err
	}
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return nil, err
	}
	utf16 := textenc.Detect(head)
	if utf16 != nil {
		var err error
		if tail, err = utf16.NewDecoder().Bytes(tail); err != nil {
			return nil, err
		}
	}
	switch {
	case bytes.HasSuffix(tail, []byte("\r\n")):
		line = bytes.ReplaceAll(line, []byte("\n"), []byte("\r\n"))
	case size > 0 && !bytes.HasSuffix(tail, []byte("\n")):
		line = append([]byte("\n"), line...)
	}
	if utf16 == nil {
		return line, nil
	}
	line, err := utf16.NewEncoder().Bytes(line)
	// A file torn inside a unit gets the missing byte, or all that follows would be garbled.
	return append(make([]byte, size%2), line...), err
}
