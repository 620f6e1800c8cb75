package harness

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"execbench/harness/internal/afl"
	"execbench/harness/internal/findings"
	"execbench/harness/internal/inputs"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/program"
	"execbench/harness/internal/stream"
	"execbench/results"
	"execbench/target/builtin"
)

// subject is a target made ready to run.
type subject struct {
	name    string
	program program.Program
	// builtin targets are ours, and must never crash; uniform ones have their coverage checked.
	builtin, uniform bool
	// persistent is what the target does, whatever its file says.
	persistent bool
	// path is the file that the user named, if any.
	path              string
	seeds             [][]byte
	handoff, workload string
	// triple and buildLog are set for a target that was compiled.
	triple, buildLog string
	findings         *findings.Folder
}

// load finds or builds a target, without running it.
func (w *workshop) load(ctx context.Context, name, engine string) (*subject, error) {
	target, isBuiltin := builtin.Lookup(name)
	if !isBuiltin {
		return w.loadFile(ctx, name)
	}
	if source, ok := afl.ScriptSource(name); ok && engine == results.EngineAFL {
		t := &subject{name: name, builtin: true, persistent: target.Persistent, seeds: afl.ScriptSeeds(), workload: results.WorkloadAFLScript}
		return t, w.buildScriptTarget(ctx, t, source)
	}
	t := &subject{name: name, builtin: true, uniform: target.Uniform, persistent: target.Persistent, seeds: target.Seeds(), workload: target.Workload}
	t.program = program.Program{
		Path: proc.Self, Args: proc.SelfArgs(targetRole, name),
		Instrumented: true, Native: true, Persistent: target.Persistent, Compiler: runtime.Version(),
	}
	if !target.Persistent {
		t.handoff = results.HandoffFork
	}
	var err error
	if engine == results.EngineAFL {
		t.program.Args[0], err = os.Executable()
	}
	return t, err
}

func (w *workshop) loadFile(ctx context.Context, path string) (*subject, error) {
	if _, err := os.Stat(path); err != nil && !strings.ContainsAny(path, "/.") {
		return nil, usagef("no target %q: give a path, or one of %s", path, strings.Join(builtin.Names(), ", "))
	}
	t := &subject{name: strings.ToValidUTF8(filepath.Base(path), "?"), path: path}
	var err error
	if afl.IsSource(path) {
		t.name = strings.TrimSuffix(t.name, filepath.Ext(path))
		return t, w.buildUserTarget(ctx, t)
	}
	t.program, err = program.Inspect(path, w.options.TargetArgs)
	if t.program.Native && t.program.ReadsFile() {
		return nil, usagef("%s is a Go target, which takes its input from shared memory: leave out @@", path)
	}
	return t, err
}

// findingsDir is where a user's target has its findings. A source file shares them with the program built from it.
func (w *workshop) findingsDir(t *subject) string {
	return cmp.Or(w.options.Findings, findings.DefaultDir(filepath.Join(filepath.Dir(t.path), t.name)))
}

// nameWorkload names the work of a user's target by what decides it: the program with its arguments, and the seeds.
func (t *subject) nameWorkload() {
	const digits = 12
	command := strings.Join(slices.Concat([]string{t.program.Hash}, t.program.Args[1:]), "\x00")
	t.workload = fmt.Sprintf("own-1-%s-%s", inputs.Hash([]byte(command))[:digits], inputs.Hash(stream.Pack(t.seeds))[:digits])
}

// probe runs a user's target on its seeds, to learn whether it works and whether it is persistent.
func (w *workshop) probe(ctx context.Context, t *subject) error {
	if !t.program.Instrumented {
		return fmt.Errorf("the target %s is not instrumented: build it with afl-cc, or with target.Serve if it is Go", t.path)
	}
	ending, err := w.try(ctx, t, t.seeds, false)
	if err != nil {
		return err
	}
	if ending.Fault != "" {
		which := "every seed"
		if ending.Tried < len(t.seeds) {
			which = fmt.Sprintf("every seed tried (%d of %d)", ending.Tried, len(t.seeds))
		}
		verb := map[string]string{"crash": "crashes", "hang": "hangs"}[ending.Fault]
		return fmt.Errorf("%s: the target %s on %s: on the last it %s%s",
			t.name, verb, which, ending.How, proc.Quote("The end of its stderr:", ending.Output))
	}
	if ending.Signature == 0 {
		return fmt.Errorf("%s: the target has a fork server but reports no coverage, so its code is not instrumented%s",
			t.name, proc.Quote("The end of its stderr:", ending.Output))
	}
	t.persistent = ending.Persistent || t.program.Native
	return nil
}

// chooseHandoff takes the handoff that was asked for, or else the target's default.
func (t *subject) chooseHandoff(asked, engine string) error {
	fitting, because := []string{results.HandoffFutex, results.HandoffSignal, results.HandoffBatch}, ""
	switch {
	case !t.persistent:
		fitting, because = []string{results.HandoffFork}, "it is not persistent"
	case engine == results.EngineAFL && t.program.OffersFutex && !t.program.Native:
		fitting, because = fitting[:2], "afl-fuzz has no batches"
	case engine == results.EngineAFL:
		fitting, because = fitting[1:2], "afl-fuzz drives it by signals"
	case !t.program.Native:
		fitting, because = fitting[1:2], "a program from afl-cc is driven by signals"
	}
	if t.handoff = cmp.Or(asked, fitting[0]); !slices.Contains(fitting, t.handoff) {
		return usagef("--handoff %s does not fit the target %s: %s", asked, t.name, cmp.Or(because, "it is persistent"))
	}
	return nil
}
