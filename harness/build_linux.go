package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"execbench/harness/internal/afl"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/program"
	"execbench/harness/internal/worker"
)

const buildTimeout = 10 * time.Minute

var errBuild = errors.New("cannot build")

// buildScriptTarget builds as AFL++'s script does: without flags, with LTO where that works.
func (w *workshop) buildScriptTarget(ctx context.Context, t *subject, source []byte) error {
	dir, err := w.buildDir()
	if err != nil {
		return err
	}
	path := filepath.Join(dir, t.name+".c")
	if err := os.WriteFile(path, source, 0o600); err != nil {
		return err
	}
	if _, err := afl.Find("afl-clang-lto"); err == nil {
		// A worker that was killed says nothing of LTO, and must not change what is measured.
		if err := w.compile(ctx, t, "afl-clang-lto", dir, pathOnly(), path); !errors.Is(err, errBuild) {
			return err
		}
	}
	return w.compile(ctx, t, "afl-cc", dir, pathOnly(), path)
}

func (w *workshop) buildUserTarget(ctx context.Context, t *subject) error {
	source, err := os.ReadFile(t.path)
	if errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("the target %s does not exist", t.path)
	} else if err != nil {
		return err
	}
	path, err := filepath.Abs(t.path)
	if err != nil {
		return err
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	dir, err := w.buildDir()
	if err != nil {
		return err
	}
	// The program's hash names the workload, so it must not depend on where the source lies.
	args := []string{"-ffile-prefix-map=" + here + "=.", "-ffile-prefix-map=" + filepath.Dir(path) + "=.", path}
	if afl.NeedsDriver(source) {
		if slices.Contains(w.options.TargetArgs, program.InputPlaceholder) {
			return usagef("%s is a libFuzzer harness, which takes its input from shared memory: leave out @@", t.path)
		}
		args = append(args, "-fsanitize=fuzzer")
	}
	return w.compile(ctx, t, afl.CompilerFor(path), dir, os.Environ(), append(args, w.options.BuildFlags...)...)
}

func (w *workshop) buildDir() (string, error) {
	dir, err := w.scratch.NewDir("build")
	if err == nil && !w.scratch.RunsPrograms() {
		return "", fmt.Errorf("%s is mounted noexec, so a target built there cannot run; choose another --basedir",
			cmp.Or(w.options.BaseDir, os.TempDir()))
	}
	return dir, err
}

// compile builds the subject's program in dir, and notes which compiler did it.
func (w *workshop) compile(ctx context.Context, t *subject, wrapper, dir string, env []string, args ...string) error {
	compiler, err := afl.Find(wrapper)
	if err != nil {
		return err
	}
	binary := filepath.Join(dir, t.name)
	env = slices.Concat([]string{"TMPDIR=" + dir}, env)
	args = slices.Concat([]string{compiler, "-o", binary}, args)
	built, err := w.command(ctx, worker.Command{Args: args, Env: env, Timeout: buildTimeout})
	if err != nil {
		return err
	}
	t.buildLog += strings.Join(args, " ") + "\n" + built.Output + "\n"
	if !built.Succeeded {
		advice := ""
		if !t.builtin {
			advice = "; --build-flags adds libraries and include folders"
		}
		output := proc.Quote("The end of its output:", built.Output)
		return proc.SuspectLimits(fmt.Errorf("%w %s: %s %s%s%s", errBuild, cmp.Or(t.path, t.name), wrapper, built.How, advice, output))
	}
	version, err := w.command(ctx, worker.Command{Args: []string{compiler, "--version"}, Env: env, Timeout: startPatience})
	if err != nil {
		return err
	}
	var targetArgs []string
	if !t.builtin {
		targetArgs = w.options.TargetArgs
	}
	t.program, err = program.Inspect(binary, targetArgs)
	t.program.Compiler, t.triple = afl.ParseCompilerVersion(version.Output)
	return err
}
