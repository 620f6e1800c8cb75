package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"execbench/harness"
	"execbench/internal/testenv"
)

func TestMain(m *testing.M) {
	harness.Init()
	testscript.Main(m, map[string]func(){"bench": main})
}

// TestScripts runs testdata/script. Scripts see $ROOT, the checkout, and $SHARED, the test data.
func TestScripts(t *testing.T) {
	shared := filepath.Join(testenv.Root(), "..", "shared")
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("ROOT", testenv.Root())
			env.Setenv("SHARED", shared)
			env.Values["t"] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"needs": needs, "exits": exits},
	})
}

// needs skips the script unless each argument, a program or an absolute path, is there.
func needs(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args {
		_, err := exec.LookPath(name)
		if filepath.IsAbs(name) {
			_, err = os.Stat(name)
		}
		if err != nil && testenv.SkipsForbidden() {
			ts.Fatalf("needs %s: %v", name, err)
		} else if err != nil {
			ts.Value("t").(testscript.T).Skip("needs " + name)
		}
	}
}

// exits runs a command and checks its exit code: exits 2 bench --runs 0.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("%s: exit code %d, want %s", strings.Join(args[1:], " "), code, args[0])
	}
}
