package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"execbench/bench/internal/replayreport"
	"execbench/harness"
	"execbench/internal/atomicfile"
	"execbench/internal/display"
)

var findingName = regexp.MustCompile(`^(crash|hang)-[0-9a-f]{64}$`)

type replayOptions struct {
	plan           harness.ReplayPlan
	junit, summary string
}

func newReplayCommand() *cobra.Command {
	var o replayOptions
	cmd := &cobra.Command{
		Use:   "replay --target PATH [INPUTS...] [-- target arguments]",
		Short: "Run saved inputs as a regression test",
		Long: `Run the target's findings, or the files and folders given, each in a fresh process.

Exits 3 if any input crashes or hangs the target. One that fails is run three times, and
marked flaky unless it fails each time. Only regular files of up to 1 MiB are run; any
other input is refused, and the exit code is then 1 unless it is 3.

The target needs no instrumentation: it may be a libFuzzer program, or any that reads
stdin or the file @@.`,
		Example: `  bench replay --target ./parser
  bench replay --target ./parser corpus/ --junit junit.xml --summary "$GITHUB_STEP_SUMMARY" -- @@`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if o.plan.Target == "" {
				return usageErrorf("replay needs --target PATH")
			}
			o.plan.Inputs, o.plan.TargetArgs = splitAtDash(cmd, args)
			return o.run(cmd)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&o.plan.Target, "target", "t", "", "`PATH` of a program, or of a .c or .cc file")
	flags.StringVar(&o.junit, "junit", "", "write JUnit XML to `FILE`")
	flags.StringVar(&o.summary, "summary", "", "append a Markdown summary to `FILE`")
	flags.BoolVar(&o.plan.FollowLinks, "follow-links", false, "run inputs that are symbolic links to regular files; only for inputs that you trust")
	addTargetFlags(cmd, &o.plan.TargetOptions)
	flags.SortFlags = false
	return cmd
}

func (o *replayOptions) run(cmd *cobra.Command) error {
	if err := cmp.Or(o.checkReportPath("--junit", o.junit), o.checkReportPath("--summary", o.summary)); err != nil {
		return err
	}
	ctx, stop := interruptible(cmd.Context())
	defer stop()
	c := newConsole(cmd.OutOrStdout())
	report := replayreport.Report{Target: filepath.Base(o.plan.Target)}
	err := harness.Replay(ctx, o.plan, func(r harness.Replayed) {
		report.Inputs = append(report.Inputs, r)
		if r.Verdict != harness.Passed {
			c.printf("%s %s: %s", c.paint(red, replayreport.Label(r)), display.Line(r.Path), display.Line(replayreport.Detail(r)))
			c.quote(r.Report)
		}
	})
	if err != nil {
		return err
	}
	c.printf("%s", report.Totals())
	if o.junit != "" {
		err = atomicfile.Write(o.junit, report.WriteJUnit)
	}
	if o.summary != "" {
		err = errors.Join(err, appendTo(o.summary, report.WriteMarkdown))
	}
	if failed := report.Count(harness.Crashed) + report.Count(harness.Hung); failed > 0 {
		return errors.Join(gateErrorf("the target still fails on %s", display.Count(failed, "input")), err)
	}
	if refused := report.Count(harness.Refused); refused > 0 {
		return errors.Join(fmt.Errorf("%s could not be replayed", display.Count(refused, "input")), err)
	}
	return err
}

// checkReportPath refuses a report that could not be written, or would destroy the target or an input.
func (o *replayOptions) checkReportPath(flag, path string) error {
	if path == "" {
		return nil
	}
	report, err := os.Stat(path)
	switch {
	case err != nil:
		return atomicfile.Probe(path)
	case report.IsDir():
		return fmt.Errorf("cannot write %s: it is a folder", path)
	}
	for _, input := range append([]string{o.plan.Target}, o.plan.Inputs...) {
		if info, err := os.Stat(input); err == nil && os.SameFile(info, report) {
			return usageErrorf("%s would overwrite %s; write to another file", flag, input)
		}
	}
	// A shell expands "--junit findings/*" to the flag's value and the other inputs.
	if name := filepath.Base(path); findingName.MatchString(name) {
		return usageErrorf("%s would overwrite the finding %s; write to another file", flag, name)
	}
	return nil
}

// appendTo leaves what is there, as other commands of a CI step share its summary.
func appendTo(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}
