package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"execbench/internal/testenv"
)

// codeUnder returns the first block of code in a language that follows a heading of the manual.
func codeUnder(t *testing.T, page, heading, language string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(testenv.Root(), "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	found := regexp.MustCompile("(?s)# " + regexp.QuoteMeta(heading) + "\n.*?```" + language + "\n(.*?)```").FindSubmatch(text)
	if found == nil {
		t.Fatalf("%s has no %s under %q", page, language, heading)
	}
	return string(found[1])
}

// checkoutCopy holds what the examples need of the checkout, for commands that write beside them.
func checkoutCopy(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(filepath.Join(testenv.Root(), "examples")))
	for _, name := range []string{"go.mod", "go.sum", "bench", "harness", "internal", "results", "target"} {
		err = errors.Join(err, os.Symlink(filepath.Join(testenv.Root(), name), filepath.Join(dir, name)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// shell runs commands up to the first that fails, and checks the exit code and the output.
func shell(t *testing.T, dir, commands string, code int, patterns ...string) {
	t.Helper()
	sh := exec.Command("sh", "-ec", commands)
	sh.Dir = dir
	output, _ := sh.CombinedOutput()
	if got := sh.ProcessState.ExitCode(); got != code {
		t.Fatalf("%s\nexit code %d, want %d:\n%s", commands, got, code, output)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile(pattern).Match(output) {
			t.Errorf("%s\nno match for %#q in:\n%s", commands, pattern, output)
		}
	}
}

func TestTheExpatExample(t *testing.T) {
	testenv.Program(t, "afl-fuzz")
	header := exec.Command(testenv.Program(t, "afl-cc"), "-E", "-x", "c", "-include", "expat.h", os.DevNull)
	if header.Run() != nil {
		testenv.Missing(t, "needs expat.h, from libexpat1-dev")
	}
	const measured = `(?s).*multicore parse: edges [1-9]\d*, crashes 0`
	shell(t, checkoutCopy(t), codeUnder(t, "targets.md", "Example: expat", "sh"), 0, "engine builtin"+measured+`.*engine afl\+\+`+measured)
}

func TestTheGoExample(t *testing.T) {
	shell(t, checkoutCopy(t), codeUnder(t, "targets.md", "Go functions", "sh"), exitGate,
		"Saved a crash: settings_inputs/crash-", "event quoted in", "panic: runtime error: slice bounds", "1 input: 0 passed, 1 crashed")
}

func TestTheAFLFuzzExample(t *testing.T) {
	testenv.Program(t, "afl-fuzz")
	for _, name := range []string{"AFL_NO_UI", "AFL_NO_AFFINITY", "AFL_SKIP_CPUFREQ", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES"} {
		t.Setenv(name, "1")
	}
	commands := codeUnder(t, "targets.md", "afl-fuzz on a built-in target", "sh") + "cat out/default/fuzzer_stats"
	shell(t, t.TempDir(), commands, 0, "SHARED MEMORY FUZZING", `corpus_count +: 4\n`)
}

func TestTheCTestWrapper(t *testing.T) {
	testenv.Program(t, "ctest")
	testenv.Program(t, "cc")
	dir := t.TempDir()
	for name, content := range map[string]string{
		"CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nproject(parser C)\nenable_testing()\nadd_executable(parser parser.c)\n" +
			codeUnder(t, "findings.md", "CTest", "cmake"),
		"parser.c": "#include <stdio.h>\n#include <stdlib.h>\nint main(void) { if (getchar() == 'b') abort(); }\n",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const ctest = "cd build; ctest --output-on-failure"
	shell(t, dir, "cmake -B build .; cmake --build build; mkdir parser_inputs; echo good >parser_inputs/good; "+ctest, 0, "100% tests passed")
	const testsFailed = 8
	shell(t, dir, "echo bad >parser_inputs/bad; "+ctest, testsFailed, "CRASH .*/bad: the target was killed by SIGABRT")
}

const workflowFile = "examples/replay-workflow.yml"

func TestTheWorkflowPassesActionlint(t *testing.T) {
	testenv.Program(t, "actionlint")
	shell(t, testenv.Root(), "actionlint "+workflowFile, 0, `\A\z`)
}

// The jobs share their temporary folder here, which stands in for the artifact.
func TestTheWorkflowsCommandsFindAndReplayACrash(t *testing.T) {
	var workflow struct {
		Jobs map[string]struct{ Steps []struct{ Run string } }
	}
	dir := checkoutCopy(t)
	text, err := os.ReadFile(filepath.Join(dir, workflowFile))
	if err = errors.Join(err, yaml.Unmarshal(text, &workflow)); err != nil {
		t.Fatal(err)
	}
	commandsOf := func(job string) string {
		var commands []string
		for _, step := range workflow.Jobs[job].Steps {
			commands = append(commands, step.Run)
		}
		return strings.Join(commands, "\n")
	}
	t.Setenv("RUNNER_TEMP", t.TempDir())
	t.Setenv("GITHUB_STEP_SUMMARY", "summary.md")
	shell(t, dir, commandsOf("produce"), 0, "Saved a crash")
	shell(t, dir, commandsOf("replay"), exitGate, "1 crashed")
	shell(t, dir, "cat summary.md junit.xml", 0, "<details>.*panic", "<failure .*panic")
}
