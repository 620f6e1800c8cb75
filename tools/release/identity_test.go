package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"execbench/internal/testenv"
)

func TestIdentify(t *testing.T) {
	dir := t.TempDir()
	git := func(args ...string) {
		t.Helper()
		cmd := exec.Command(testenv.Program(t, "git"), append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_COMMITTER_DATE=2026-01-02T03:04:05+02:00")
		if _, err := output(cmd); err != nil {
			t.Fatal(err)
		}
	}
	expect := func(given, pattern string) {
		t.Helper()
		id, err := identify(dir, given)
		if err != nil || !regexp.MustCompile(pattern).MatchString(id.version) {
			t.Errorf("version %q, %v; want %s", id.version, err, pattern)
		}
	}
	git("init")
	git("commit", "--allow-empty", "-m", "First")
	expect("", `^v0\.0\.0-20260102010405-[0-9a-f]{12}$`)
	git("tag", "v1.2.3")
	expect("", `^v1\.2\.3$`)
	if err := os.WriteFile(filepath.Join(dir, "new"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	expect("", `^v1\.2\.3\+dirty$`)
	expect("v2.0.0-rc.1", `^v2\.0\.0-rc\.1$`)
	for _, bad := range []string{"1.2.3", "v1", "v1.2.3 -X x=y", "v1.2.3/.."} {
		if _, err := identify(dir, bad); err == nil {
			t.Errorf("version %q was accepted", bad)
		}
	}
}

func TestDpkgOrdersVersionsAlike(t *testing.T) {
	dpkg := testenv.Program(t, "dpkg")
	versions := []string{"v0.0.0-20260102010405-ffffffffffff", "v0.0.0-20260103010405-000000000000", "v1.0.0-rc.1", "v1.0.0", "v1.0.0+dirty", "v1.10.0"}
	for i, later := range versions[1:] {
		a, b := identity{version: versions[i]}.debianVersion(), identity{version: later}.debianVersion()
		if out, err := exec.Command(dpkg, "--compare-versions", a, "lt", b).CombinedOutput(); err != nil || len(out) > 0 {
			t.Errorf("dpkg does not put %s before %s: %v %s", a, b, err, out)
		}
	}
}
