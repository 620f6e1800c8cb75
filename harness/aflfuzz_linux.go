package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"execbench/harness/internal/afl"
	"execbench/harness/internal/disturbance"
	"execbench/harness/internal/inputs"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/worker"
	"execbench/results"
)

const (
	// aflStartUp is how long afl-fuzz may take over its seeds, and aflRoundLimit over one round.
	aflStartUp    = 10 * time.Minute
	aflRoundLimit = 24 * time.Hour
	// aflOvertime is how late it may end, besides the time of its last execs.
	aflOvertime = 20 * time.Second
	// aflOwnIdle is about how long afl-fuzz and its worker sleep as they start and end.
	aflOwnIdle = 300 * time.Millisecond
)

// aflRun is one run of the afl++ engine.
type aflRun struct {
	*Session
	m         *measurement
	collector *collector
	dir       string
	stats     []afl.Stats
	// gathered holds the files that have gone to the collector.
	gathered map[string]bool
	found    counts
}

func (s *Session) runAFL(ctx context.Context, m *measurement, c *collector) (observation, error) {
	dir, err := s.workshop.scratch.NewDir("run")
	if err != nil {
		return observation{}, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The scratch folder goes in any case.
	r := &aflRun{Session: s, m: m, collector: c, dir: dir, stats: make([]afl.Stats, m.FuzzersUsed), gathered: map[string]bool{}}
	if err := r.writeSeeds(); err != nil {
		return observation{}, err
	}
	jobs := r.jobs()
	load := s.openLoad(m)
	start := time.Now()
	crew := &worker.Crew{
		Scratch: s.workshop.scratch.Lifeline, Patience: jobs[0].Command.Timeout + startPatience, Name: m.nameOf, OnStep: r.accept,
		OnTick: func() {
			r.gather(worker.Tick / 5)
			c.tick(time.Since(start), r.counts())
		},
	}
	defer r.gather(0)
	defer crew.Close()
	if err := crew.Start(ctx, jobs...); err != nil {
		return observation{}, err
	}
	messages, err := crew.Await(ctx)
	if err != nil {
		return observation{}, err
	}
	load.Elapsed, load.After = time.Since(start), s.readLoad(load.Forks)
	if m.subject.builtin && s.plan.Passes == 0 && m.crowding() == 1 {
		load.OwnIdle = aflOwnIdle
	}
	return r.observe(messages, load), nil
}

func (r *aflRun) writeSeeds() error {
	dir := filepath.Join(r.dir, "in")
	err := os.Mkdir(dir, 0o700)
	for i, seed := range r.m.subject.seeds {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, fmt.Sprintf("seed-%06d", i)), seed, 0o600)
		}
	}
	return err
}

func (r *aflRun) jobs() []worker.Job {
	t, crowding := r.m.subject, time.Duration(r.m.crowding())
	env := pathOnly()
	if !t.builtin {
		env = afl.UserEnv()
	}
	if t.handoff == results.HandoffSignal && t.program.OffersFutex {
		env = append(env, "AFL_OLD_CHILD_SYNC=1")
	}
	command := worker.Command{Path: r.aflFuzz, Timeout: aflRoundLimit, Stall: crowding * (builtinTimeout + 2*r.workshop.execTimeout())}
	if !t.builtin {
		command.Stall += startPatience
	}
	if r.plan.Duration > 0 {
		command.Timeout = r.plan.Duration + aflStartUp
	}
	jobs := make([]worker.Job, r.m.FuzzersUsed)
	for i := range jobs {
		instance := afl.Instance{
			Number: i, CPU: r.m.cpuOf(i), Seeds: filepath.Join(r.dir, "in"), Output: filepath.Join(r.dir, "out"),
			Duration: r.plan.Duration, Timeout: r.plan.ExecTimeout, Target: t.program.Args,
		}
		command.Args, command.Env = slices.Concat([]string{r.aflFuzz}, instance.Args()), slices.Concat(instance.Env(), env)
		if r.plan.Duration > 0 { // afl-fuzz looks at the time only every so many execs, however long those take.
			command.Begun, command.Limit = r.output(i, "fuzzer_stats"), r.plan.Duration+command.Stall+aflOvertime
		}
		if i > 0 { // One that finds no main instance sleeps for a second, and so misses part of the others' run.
			command.After = r.output(0, "is_main_node")
		}
		r.observer.Debug("running " + strings.Join(slices.Concat(instance.Env(), command.Args), " "))
		jobs[i] = worker.Job{CPUs: []int{instance.CPU}, Command: new(command)}
	}
	return jobs
}

func (r *aflRun) output(instance int, name string) string {
	return filepath.Join(r.dir, "out", strconv.Itoa(instance), name)
}

// accept checks an instance that has ended. Its exit status is not enough, as that is 0 after a signal too.
func (r *aflRun) accept(instance int, message worker.Message) error {
	ending := message.Ending
	r.collector.log(fmt.Sprintf("%s said:\n%s", r.m.nameOf(instance), ending.Output))
	err := errors.New("afl-fuzz " + ending.How)
	if ending.Succeeded {
		err = r.readStats(instance, ending.Output)
	}
	if err != nil {
		return errors.New(err.Error() + proc.Quote("The end of its output:", ending.Output))
	}
	return nil
}

func (r *aflRun) readStats(instance int, output string) error {
	text, err := os.ReadFile(r.output(instance, "fuzzer_stats"))
	if err != nil {
		return errors.New("afl-fuzz left no fuzzer_stats")
	}
	stats, err := afl.ParseStats(string(text))
	switch {
	case err != nil:
		return err
	case float64(stats.RunTime) < r.plan.Duration.Seconds():
		return fmt.Errorf("afl-fuzz ended early: its run_time is %d s of %v", stats.RunTime, r.plan.Duration)
	case r.plan.Duration > 0 && strings.Contains(output, "aborted by user"):
		return errors.New("afl-fuzz was ended by a signal")
	case r.plan.Duration == 0 && !stats.FinishedAnEntry: // After one round it says "by user" in any case.
		return errors.New("afl-fuzz ended before it had finished its round")
	case r.m.subject.builtin && stats.Crashes+stats.Hangs > 0:
		return errors.New("afl-fuzz saw the target crash or hang, which it does only if it is killed or stopped")
	}
	if r.stats[instance] = stats; instance == 0 {
		r.collector.fuzzerStats = string(text)
	}
	return nil
}

// observe scores as AFL++'s script does: by the sum of the rates that the instances give.
func (r *aflRun) observe(messages []worker.Message, load disturbance.Window) observation {
	var o observation
	var rate float64
	for i, stats := range r.stats {
		rate += stats.ExecsPerSec
		o.run.Execs += stats.Execs
		o.execs = append(o.execs, stats.Execs)
		o.crashes, o.hangs, o.edgeCount = o.crashes+stats.Crashes, o.hangs+stats.Hangs, max(o.edgeCount, int(stats.Edges))
		load.CPUs, load.Given = append(load.CPUs, r.m.cpuOf(i)), append(load.Given, messages[i].Ending.CPUTime)
		if messages[i].Unpinned != "" {
			o.unpinned, load.Pool = messages[i].Unpinned, r.host.Placement
		}
	}
	o.run.Seconds, o.window = float64(o.run.Execs)/(math.Round(100*rate)/100), load
	r.aflVersion = r.stats[0].Version
	if t := r.m.subject; t.handoff == results.HandoffFutex && !r.aflVersion.HasFutex() {
		t.handoff = results.HandoffSignal
	}
	return o
}

func (r *aflRun) counts() counts {
	c := r.found
	for i := range r.stats {
		text, _ := os.ReadFile(r.output(i, "plot_data"))
		execs, known := afl.ExecsSoFar(string(text))
		if !known {
			return r.found
		}
		c.execs = append(c.execs, execs)
	}
	return c
}

// gather passes on the inputs that afl-fuzz has saved, once they are old enough to be whole.
func (r *aflRun) gather(age time.Duration) {
	folders := map[string]string{}
	if !r.m.subject.builtin {
		folders["crashes"], folders["hangs"] = worker.Crash, worker.Hang
	}
	if r.collector.wantsCorpus() {
		folders["queue"] = worker.Corpus
	}
	for i := range r.stats {
		for folder, kind := range folders {
			entries, _ := os.ReadDir(r.output(i, folder))
			for _, entry := range entries {
				r.gatherFile(filepath.Join(r.output(i, folder), entry.Name()), kind, age)
			}
		}
	}
}

func (r *aflRun) gatherFile(path, kind string, age time.Duration) {
	if r.gathered[path] || !strings.HasPrefix(filepath.Base(path), "id") {
		return
	}
	if info, err := os.Stat(path); err != nil || age > 0 && time.Since(info.ModTime()) < age {
		return
	}
	if input, err := inputs.Read(path); err == nil && len(input) > 0 {
		r.gathered[path] = true
		r.collector.input(kind, input)
		switch kind {
		case worker.Crash:
			r.found.crashes++
		case worker.Hang:
			r.found.hangs++
		}
	}
}
