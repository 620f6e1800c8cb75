package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/afl"
	"execbench/harness/internal/findings"
	"execbench/harness/internal/keep"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/stream"
	"execbench/harness/internal/worker"
	"execbench/internal/display"
	"execbench/internal/machine"
	"execbench/results"
	"execbench/target/builtin"
)

// Session is a plan with its targets ready to run.
type Session struct {
	plan     Plan
	observer Observer
	workshop *workshop
	host     *machine.Machine
	// cpus are where fuzzers go, best first.
	cpus       []int
	subjects   []*subject
	suspension *suspension
	// aflFuzz and aflVersion are set for the afl++ engine, the latter by its first run.
	aflFuzz    string
	aflVersion afl.Version
}

// Open checks a plan and builds and tries its targets. Close the session when done.
func Open(ctx context.Context, plan Plan, observer Observer) (*Session, error) {
	if err := plan.complete(); err != nil {
		return nil, err
	}
	if err := proc.ReserveThreads(); err != nil {
		return nil, err
	}
	observer.complete()
	s := &Session{
		plan: plan, observer: observer, host: machine.Host(),
		workshop: newWorkshop(plan.TargetOptions, observer.Debug), suspension: watchSuspension(),
	}
	if err := s.prepare(ctx); err != nil {
		s.Close()
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return s, nil
}

// Close removes the session's temporary files.
func (s *Session) Close() {
	s.workshop.scratch.Remove()
	s.suspension.close()
}

func (s *Session) prepare(ctx context.Context) (err error) {
	if err := cmp.Or(s.chooseCPUs(), s.checkTargetOptions()); err != nil {
		return err
	}
	if s.plan.Engine == results.EngineAFL {
		if s.aflFuzz, err = afl.Find("afl-fuzz"); err != nil {
			return err
		}
	}
	seeds := builtin.All()[0].Seeds()
	if s.plan.Seeds != "" {
		if seeds, err = stream.LoadSeeds(s.plan.Seeds); err != nil {
			return err
		}
	}
	for _, name := range s.plan.Targets {
		t, err := s.prepareSubject(ctx, name, seeds)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(s.subjects, func(other *subject) bool { return other.name == t.name }) {
			return usagef("two targets are called %s, and a record holds one of each name", t.name)
		}
		s.subjects = append(s.subjects, t)
	}
	if err := s.keepInputs(); err != nil {
		return fmt.Errorf("--keep: %w", err)
	}
	s.observer.Note(fmt.Sprintf("%s, %s usable, engine %s",
		cmp.Or(s.plan.CPUName, s.host.Hardware.CPUModel), display.Count(len(s.cpus), "CPU"), s.plan.Engine))
	return nil
}

func (s *Session) chooseCPUs() error {
	if s.cpus = s.plan.CPUs; len(s.cpus) == 0 {
		s.cpus = s.host.Placement
	}
	s.plan.Fuzzers = cmp.Or(s.plan.Fuzzers, len(s.plan.CPUs), s.host.DefaultFuzzers())
	missing := make(chan int)
	go func() {
		// Only the kernel knows every limit, so ask it, on a thread that is then thrown away.
		runtime.LockOSThread()
		missing <- slices.IndexFunc(s.plan.CPUs, func(cpu int) bool {
			mask := unix.NewCPUSet(cpu + 1)
			mask.Set(cpu)
			return errors.Is(unix.SchedSetaffinityDynamic(0, mask), unix.EINVAL)
		})
	}()
	if i := <-missing; i >= 0 {
		return usagef("--cpus: there is no CPU %d for this process; it has %s", s.plan.CPUs[i], machine.FormatCPUList(slices.Sorted(slices.Values(s.host.Placement))))
	}
	return nil
}

// checkTargetOptions refuses settings that would be ignored.
func (s *Session) checkTargetOptions() error {
	own := slices.ContainsFunc(s.plan.Targets, func(name string) bool { return !slices.Contains(builtin.Names(), name) })
	switch {
	case !own && s.plan.Seeds != "":
		return usagef("--seeds needs --target PATH: the built-in targets have their own seeds")
	case !own && len(s.plan.TargetArgs) > 0:
		return usagef("arguments after -- need --target PATH: the built-in targets take none")
	case len(s.plan.BuildFlags) > 0 && !slices.ContainsFunc(s.plan.Targets, afl.IsSource):
		return usagef("--build-flags needs a target that is a .c or .cc file")
	}
	return nil
}

func (s *Session) prepareSubject(ctx context.Context, name string, seeds [][]byte) (*subject, error) {
	t, err := s.workshop.load(ctx, name, s.plan.Engine)
	if err != nil {
		return nil, err
	}
	if !t.builtin {
		t.seeds = seeds
		t.nameWorkload()
		if err := s.workshop.probe(ctx, t); err != nil {
			return nil, err
		}
		t.findings = &findings.Folder{Dir: s.workshop.findingsDir(t), Limit: worker.MaxFindings}
		if s.plan.Findings != "" {
			if err := findings.CheckWritable(s.plan.Findings); err != nil {
				return nil, fmt.Errorf("--findings: %w", err)
			}
		}
	}
	if s.plan.Engine == results.EngineAFL && s.plan.Passes > 0 {
		t.workload += "-one-round"
	}
	return t, t.chooseHandoff(s.plan.Handoff, s.plan.Engine)
}

// keepInputs stores what the experiment starts from, which also shows that the folder can be written.
func (s *Session) keepInputs() error {
	if s.plan.Keep == "" {
		return nil
	}
	experiment := keep.Experiment{Dir: s.plan.Keep}
	workloads := map[string]string{}
	for _, t := range s.subjects {
		workloads[t.name] = t.workload
		err := experiment.SaveSeeds(t.name+"-"+t.workload, t.seeds)
		if err == nil && t.buildLog != "" {
			err = experiment.SaveBuildLog(t.name, t.buildLog)
		}
		if err == nil && afl.IsSource(t.path) {
			err = experiment.SaveBinary(t.name, t.program.Path, t.path)
		} else if err == nil && !t.builtin {
			err = experiment.SaveBinary(t.name, t.program.Path)
		}
		if err != nil {
			return err
		}
	}
	settings, err := json.MarshalIndent(struct {
		Plan
		Workloads map[string]string `json:"workloads"`
	}{s.plan, workloads}, "", "  ")
	if err != nil {
		return err
	}
	return experiment.SaveSettings(append(settings, '\n'))
}
