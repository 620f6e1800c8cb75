package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// archive packs a tree into a .tar.gz with one folder at its top.
func (r release) archive(arch string, tree []file) (file, error) {
	name := fmt.Sprintf("%s-%s-linux-%s", project, r.version, arch)
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, f := range tree {
		header := &tar.Header{Name: name + "/" + f.name, Size: int64(len(f.data)), Mode: int64(f.mode()), ModTime: r.time}
		if err := w.WriteHeader(header); err != nil {
			return file{}, err
		}
		if _, err := w.Write(f.data); err != nil {
			return file{}, err
		}
	}
	if err := w.Close(); err != nil {
		return file{}, err
	}
	data, err := compress(packed.Bytes())
	return file{name: name + ".tar.gz", data: data}, err
}

const debianControl = `Package: %[1]s
Version: %[2]s
Architecture: %[3]s
Maintainer: The %[1]s project
Installed-Size: %[4]d
Suggests: afl++
Section: devel
Priority: optional
Description: benchmark of fuzzing throughput
 Measures how fast a machine fuzzes, with how many fuzzers and at what price,
 and compares the results. The command is bench.
`

// deb packs a tree into a Debian package that installs it under /usr.
func (r release) deb(arch string, tree []file) (file, error) {
	stage := filepath.Join(r.scratch, "deb-"+arch)
	kibibytes := 0
	for _, f := range tree {
		kibibytes += (len(f.data) + 1023) / 1024
		if err := f.writeUnder(filepath.Join(stage, "usr")); err != nil {
			return file{}, err
		}
	}
	control := file{name: "DEBIAN/control", data: fmt.Appendf(nil, debianControl, project, r.debianVersion(), arch, kibibytes)}
	if err := control.writeUnder(stage); err != nil {
		return file{}, err
	}
	// The folders' modes go into the package, and must not depend on the umask.
	err := filepath.WalkDir(stage, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return os.Chmod(path, 0o755)
	})
	if err != nil {
		return file{}, err
	}
	// Every dpkg can unpack gzip, which is not so of the zstd that some would choose.
	if _, err := output(r.command(nil, "dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", stage, stage+".deb")); err != nil {
		return file{}, err
	}
	data, err := os.ReadFile(stage + ".deb")
	return file{name: fmt.Sprintf("%s_%s_%s.deb", project, r.debianVersion(), arch), data: data}, err
}
