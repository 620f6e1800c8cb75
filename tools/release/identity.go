package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var versionPattern = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.]+)?$`)

// identity is a release's version and the time of its commit.
type identity struct {
	version string
	time    time.Time
}

// identify names the checkout in dir as the go command would, unless a version is given.
// It asks git itself because the names of the files need the version too.
func identify(dir, version string) (identity, error) {
	git := func(args ...string) (string, error) {
		out, err := output(exec.Command("git", append([]string{"-C", dir}, args...)...))
		return strings.TrimSpace(string(out)), err
	}
	head, err := git("log", "-1", "--no-show-signature", "--format=%ct %H")
	if err != nil {
		return identity{}, err
	}
	stamp, hash, _ := strings.Cut(head, " ")
	seconds, err := strconv.ParseInt(stamp, 10, 64)
	if err != nil {
		return identity{}, fmt.Errorf("the commit's time: %w", err)
	}
	id := identity{version, time.Unix(seconds, 0).UTC()}
	if version == "" {
		if id.version, err = git("describe", "--tags", "--exact-match", "--match=v[0-9]*"); err != nil {
			id.version = fmt.Sprintf("v0.0.0-%s-%.12s", id.time.Format("20060102150405"), hash)
		}
		changes, err := git("status", "--porcelain")
		if err != nil {
			return identity{}, err
		}
		if changes != "" {
			id.version += "+dirty"
		}
	}
	if !versionPattern.MatchString(id.version) {
		return identity{}, fmt.Errorf("%q is not a version like v1.2.3 or v1.2.3-rc.1", id.version)
	}
	return id, nil
}

// debianVersion sorts as the version does: a tilde puts a pre-release before its release.
func (id identity) debianVersion() string {
	return strings.ReplaceAll(strings.Replace(id.version[1:], "-", "~", 1), "-", ".")
}
