// Package afl holds what bench knows of AFL++'s programs: where they are, how its
// benchmark script calls them, and how to read what they write.
package afl

import (
	"embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

//go:embed targets/*.c
var targets embed.FS

// ScriptSource returns the C source of one of the two targets of AFL++'s script.
func ScriptSource(name string) ([]byte, bool) {
	source, err := targets.ReadFile("targets/" + name + ".c")
	return source, err == nil
}

// ScriptSeeds returns the script's one seed.
func ScriptSeeds() [][]byte { return [][]byte{make([]byte, 10240)} }

// Find returns one of AFL++'s programs, from AFL_PATH or else from PATH.
func Find(name string) (string, error) {
	candidates := []string{name}
	if dir := os.Getenv("AFL_PATH"); dir != "" {
		candidates = []string{filepath.Clean(dir) + string(filepath.Separator) + name, name}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("%s is not in AFL_PATH or on PATH; install AFL++ (on Debian or Ubuntu: sudo apt install afl++ clang), "+
		"or set AFL_PATH to the folder where you built it", name)
}

// IsSource reports whether a target is C or C++ that must be built first.
func IsSource(path string) bool {
	return slices.Contains([]string{".c", ".cc", ".cpp", ".cxx"}, filepath.Ext(path))
}

// CompilerFor names the wrapper that builds a source file.
func CompilerFor(path string) string {
	if filepath.Ext(path) == ".c" {
		return "afl-cc"
	}
	return "afl-c++"
}

// NeedsDriver reports whether source is a libFuzzer harness with no main of its own.
func NeedsDriver(source []byte) bool {
	code := regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*`).ReplaceAll(source, nil)
	return strings.Contains(string(code), "LLVMFuzzerTestOneInput") && !regexp.MustCompile(`\bmain\s*\(`).Match(code)
}

// ParseCompilerVersion picks the compiler's name and its target triple from its --version.
func ParseCompilerVersion(output string) (compiler, triple string) {
	for line := range strings.Lines(output) {
		line = strings.TrimSpace(line)
		if rest, ok := strings.CutPrefix(line, "Target: "); ok {
			triple = rest
		} else if compiler == "" && !strings.HasPrefix(line, "afl-") && !strings.HasPrefix(line, "[") {
			compiler = line
		}
	}
	return compiler, triple
}
