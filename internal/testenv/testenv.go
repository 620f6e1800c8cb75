// Package testenv finds what tests need from outside the module.
//
// A test whose program or data is missing skips and says why. With EXECBENCH_NO_SKIP
// set, as .ci/run does, it fails instead.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

// Missing skips the test for the reason given, or fails it where skips are forbidden.
func Missing(t testing.TB, format string, args ...any) {
	t.Helper()
	if SkipsForbidden() {
		t.Fatalf(format, args...)
	}
	t.Skipf(format, args...)
}

// SkipsForbidden reports whether a missing program or file must fail the test.
func SkipsForbidden() bool { return os.Getenv("EXECBENCH_NO_SKIP") != "" }

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "needs %s, which is not on PATH", name)
	}
	return path
}

// Root returns the folder that holds go.mod.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Shared returns the path of a file in the folder of test data beside the checkout.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(), "..", "shared", name)
	if _, err := os.Stat(path); err != nil {
		Missing(t, "needs the test data ../shared/%s", name)
	}
	return path
}

// Build compiles a main package of this module, such as "./bench", into a static
// binary that lives as long as the test.
func Build(t testing.TB, pkg string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), filepath.Base(pkg))
	build := exec.Command("go", "build", "-o", binary, pkg)
	build.Dir = Root()
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build %s: %v\n%s", pkg, err, out)
	}
	return binary
}
