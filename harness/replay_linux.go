package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"execbench/harness/internal/inputs"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/program"
	"execbench/harness/internal/worker"
	"execbench/results"
)

// replayAttempts is how often a failing input is run, to tell a steady failure from a flaky one.
const replayAttempts = 3

// Replay runs each input in a fresh process, and passes each result to report as it comes.
func Replay(ctx context.Context, plan ReplayPlan, report func(Replayed)) error {
	w := newWorkshop(plan.TargetOptions, func(string) {})
	defer w.scratch.Remove()
	err := w.replayAll(ctx, plan, report)
	return cmp.Or(context.Cause(ctx), err)
}

func (w *workshop) replayAll(ctx context.Context, plan ReplayPlan, report func(Replayed)) error {
	t, err := w.load(ctx, plan.Target, results.EngineBuiltin)
	if err != nil {
		return err
	}
	if len(plan.Inputs) == 0 {
		if t.builtin && plan.Findings == "" {
			return usagef("a built-in target has no findings: name the inputs to replay")
		}
		plan.Inputs = []string{w.findingsDir(t)}
		if _, err := os.Stat(plan.Inputs[0]); errors.Is(err, os.ErrNotExist) && plan.Findings == "" {
			return nil
		}
	}
	var files, others []string
	for _, path := range plan.Inputs {
		moreFiles, moreOthers, err := inputs.List(path, plan.FollowLinks)
		if err != nil {
			return fmt.Errorf("cannot list the inputs: %w", err)
		}
		files, others = append(files, moreFiles...), append(others, moreOthers...)
	}
	for _, path := range others {
		report(Replayed{Path: path, Verdict: Refused, Detail: "it is a link or a special file, not a regular file"})
	}
	for _, path := range files {
		replayed, err := w.replay(ctx, t, path)
		if err != nil {
			return err
		}
		report(replayed)
	}
	return nil
}

func (w *workshop) replay(ctx context.Context, t *subject, path string) (Replayed, error) {
	input, err := inputs.Read(path)
	if err != nil {
		return Replayed{Path: path, Verdict: Refused, Detail: strings.Replace(err.Error(), path+" is ", "it is ", 1)}, nil
	}
	r := Replayed{Path: path, Verdict: Passed}
	start := time.Now()
	for r.Attempts == 0 || r.Failures > 0 && r.Attempts < replayAttempts {
		// The slow report is asked for only once a crash is known, lest it pass for a hang.
		reports := r.Verdict == Crashed && r.Attempts == 1
		ending, err := w.runAlone(ctx, t, input, reports)
		if err != nil {
			return r, err
		}
		if r.Attempts++; ending.Fault == "" {
			if r.Failures == 0 && ending.ExitCode > 0 {
				r.Detail = "the target " + ending.How
			}
			continue
		}
		if r.Failures++; r.Failures == 1 {
			r.Verdict, r.Detail = Verdict(ending.Fault), "the target "+ending.How
		}
		if r.Failures == 1 || reports {
			r.Report = ending.Output
		}
	}
	r.Time = time.Since(start)
	return r, nil
}

// runAlone runs one input through a fresh fork server, or directly if the program has none.
func (w *workshop) runAlone(ctx context.Context, t *subject, input []byte, reports bool) (worker.Ending, error) {
	if t.program.Instrumented {
		return w.try(ctx, t, [][]byte{input}, reports)
	}
	// The program gets a copy: the input's own name may look like an option, and the program may change the file.
	path, done, err := w.inputFile(true)
	if err != nil {
		return worker.Ending{}, err
	}
	defer done()
	if err := os.WriteFile(path, input, 0o600); err != nil {
		return worker.Ending{}, err
	}
	p := t.program.ForOneInput()
	command := worker.Command{Args: p.ArgsFor(path), Env: program.Environment(reports), Timeout: w.execTimeout()}
	if !p.ReadsFile() {
		command.Stdin = path
	}
	if reports {
		command.Timeout += reportTime
	}
	ending, err := w.command(ctx, command)
	switch {
	case err != nil || ending.Fault != "":
	case p.ExitIsCrash(ending.ExitCode, ending.Output):
		ending.Fault = worker.Crash
	case program.NeverStarted(ending.ExitCode):
		// Every input would pass.
		err = fmt.Errorf("the target %s %s, as when a library or a command is missing%s", t.path, ending.How, proc.Quote("The end of its output:", ending.Output))
	}
	return ending, err
}
