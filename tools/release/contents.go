package main

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
)

// sharedFiles is what every architecture gets besides its binary, laid out as under /usr.
func (r release) sharedFiles() ([]file, error) {
	generator, err := r.compile("generator", "manpage", "GOOS=", "GOARCH=")
	if err != nil {
		return nil, err
	}
	files, err := r.manPages(generator)
	if err != nil {
		return nil, err
	}
	for _, completion := range []struct{ shell, name string }{
		{"bash", "share/bash-completion/completions/bench"},
		{"fish", "share/fish/vendor_completions.d/bench.fish"},
		{"zsh", "share/zsh/vendor-completions/_bench"},
	} {
		script, err := output(r.command(nil, generator, "completion", completion.shell))
		if err != nil {
			return nil, err
		}
		files = append(files, file{name: completion.name, data: script})
	}
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/images/*", "fleet/*.yml", "fleet/*.sh"} {
		paths, err := filepath.Glob(pattern)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			files = append(files, file{"share/doc/" + project + "/" + filepath.ToSlash(path), data, filepath.Ext(path) == ".sh"})
		}
	}
	return files, nil
}

func (r release) manPages(generator string) ([]file, error) {
	dir, err := os.MkdirTemp(r.scratch, "man")
	if err != nil {
		return nil, err
	}
	if _, err := output(r.command(nil, generator, "manpage", dir)); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var pages []file
	for _, entry := range entries {
		page, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if page, err = compress(page); err != nil {
			return nil, err
		}
		pages = append(pages, file{name: "share/man/man1/" + entry.Name() + ".gz", data: page})
	}
	return pages, nil
}

func compress(data []byte) ([]byte, error) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	err := w.Close()
	return packed.Bytes(), err
}
