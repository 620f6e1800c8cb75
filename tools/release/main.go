// Release builds everything that is shipped: for linux/amd64 and linux/arm64, a static
// binary, an archive and a Debian package, and a list of their checksums.
//
// Run it from the top of the checkout. It needs git and dpkg-deb.
//
//	go run ./tools/release [-o dist] [-version v1.2.3]
//
// The same commit and toolchain give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

const project = "execbench"

// file is one thing to ship. Its name has forward slashes.
type file struct {
	name       string
	data       []byte
	executable bool
}

func (f file) mode() os.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

func (f file) writeUnder(dir string) error {
	path := filepath.Join(dir, f.name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, f.data, f.mode()); err != nil {
		return err
	}
	return os.Chmod(path, f.mode())
}

// release is one version being built, with a folder for what is thrown away afterwards.
type release struct {
	identity
	scratch string
}

func main() {
	out := flag.String("o", "dist", "the `folder` to write to")
	version := flag.String("version", "", "the `version`, such as v1.2.3 (default: the commit's tag, else its time and hash)")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*out, *version, os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func run(out, version string, stdout io.Writer) (err error) {
	if _, err := os.Stat("bench/main.go"); err != nil {
		return errors.New("run this from the top of the checkout")
	}
	if _, err := exec.LookPath("dpkg-deb"); err != nil {
		return errors.New("the .deb files need dpkg-deb, which is not on PATH; install dpkg")
	}
	var r release
	if r.identity, err = identify(".", version); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp("", project+"-release-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(r.scratch)) }()

	artifacts, err := r.build()
	if err != nil {
		return err
	}
	for _, artifact := range append(artifacts, checksums(artifacts)) {
		if err := artifact.writeUnder(out); err != nil {
			return err
		}
		fmt.Fprintln(stdout, filepath.Join(out, artifact.name))
	}
	return nil
}

func (r release) build() ([]file, error) {
	shared, err := r.sharedFiles()
	if err != nil {
		return nil, err
	}
	var artifacts []file
	for _, arch := range []string{"amd64", "arm64"} {
		name := "bench-linux-" + arch
		path, err := r.compile(name, "", "GOOS=linux", "GOARCH="+arch, "GOAMD64=v1", "GOARM64=v8.0")
		if err != nil {
			return nil, err
		}
		binary, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		tree := append([]file{{"bin/bench", binary, true}}, shared...)
		archive, err := r.archive(arch, tree)
		if err != nil {
			return nil, err
		}
		deb, err := r.deb(arch, tree)
		if err != nil {
			return nil, err
		}
		artifacts = append(artifacts, file{name, binary, true}, archive, deb)
	}
	return artifacts, nil
}

// compile builds bench into the scratch folder and returns its path.
func (r release) compile(name, tags string, env ...string) (string, error) {
	path := filepath.Join(r.scratch, name)
	_, err := output(r.command(append(env, "CGO_ENABLED=0"), "go", "build", "-trimpath", "-buildvcs=false", "-tags="+tags,
		"-ldflags=-s -w -X main.releaseVersion="+r.version, "-o", path, "./bench"))
	return path, err
}

// command prepares a program that dates what it writes to the commit.
func (r release) command(env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(append(os.Environ(), env...), "TZ=UTC", "SOURCE_DATE_EPOCH="+strconv.FormatInt(r.time.Unix(), 10))
	return cmd
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return stdout, nil
}

// checksums lists files in the form that sha256sum --check reads.
func checksums(files []file) file {
	list := file{name: "SHA256SUMS"}
	for _, f := range files {
		list.data = fmt.Appendf(list.data, "%x  %s\n", sha256.Sum256(f.data), f.name)
	}
	return list
}
