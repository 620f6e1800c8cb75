package harness

import (
	"context"
	"fmt"
	"strings"
	"time"

	"execbench/harness/internal/disturbance"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/worker"
	"execbench/internal/uniform"
	"execbench/internal/wire"
	"execbench/results"
)

// longestWarmUp lets clocks, caches and branch predictors settle before the window.
const longestWarmUp = 100 * time.Millisecond

// window is one run of the builtin engine.
type window struct {
	*Session
	m    *measurement
	crew *worker.Crew
	// opened is on the monotonic clock, and 0 until the window opens.
	opened time.Duration
}

func (s *Session) runBuiltin(ctx context.Context, m *measurement, c *collector) (observation, error) {
	t := m.subject
	jobs := make([]worker.Job, m.FuzzersUsed)
	for i := range jobs {
		config, done, err := s.workshop.linkConfig(t, m.crowding())
		if err != nil {
			return observation{}, err
		}
		defer done()
		jobs[i] = worker.Job{CPUs: []int{m.cpuOf(i)}, Fuzz: &worker.Fuzz{
			Link: config, Passes: s.plan.Passes, Uniform: t.uniform, Infallible: t.builtin, SendCorpus: c.wantsCorpus(),
		}}
	}
	seeds, err := shareSeeds(t.seeds)
	if err != nil {
		return observation{}, err
	}
	defer seeds.Close() //nolint:errcheck // It is only memory.
	config := jobs[0].Fuzz.Link
	w := &window{Session: s, m: m}
	w.crew = &worker.Crew{
		Seeds: seeds, Scratch: s.workshop.scratch.Lifeline, Patience: 2*(config.Timeout+config.Patience) + time.Second,
		Name: m.nameOf, OnInput: c.input,
		OnTick: func() {
			if w.opened != 0 {
				c.tick(proc.Now()-w.opened, w.counts())
			}
		},
	}
	defer w.crew.Close()
	s.observer.Debug(fmt.Sprintf("starting %d × %s on CPUs %v, handoff %s", len(jobs), strings.Join(t.program.Args, " "), m.CPUs, t.handoff))
	if err := w.crew.Start(ctx, jobs...); err != nil {
		return observation{}, err
	}
	if err := w.warmUp(ctx); err != nil {
		return observation{}, err
	}
	return w.measure(ctx)
}

func (m *measurement) cpuOf(fuzzer int) int { return m.CPUs[fuzzer%len(m.CPUs)] }

func (m *measurement) nameOf(fuzzer int) string {
	return fmt.Sprintf("fuzzer %d on CPU %d", fuzzer+1, m.cpuOf(fuzzer))
}

// crowding is the most fuzzers on one CPU.
func (m *measurement) crowding() int { return (m.FuzzersUsed + len(m.CPUs) - 1) / len(m.CPUs) }

// warmUp returns with every fuzzer asleep at the start of its stream.
func (w *window) warmUp(ctx context.Context) error {
	if _, err := w.crew.Await(ctx); err != nil {
		return err
	}
	w.crew.Enter(worker.Warming)
	if err := w.crew.Sleep(ctx, min(max(w.plan.Duration/10, longestWarmUp/10), longestWarmUp)); err != nil {
		return err
	}
	w.crew.Enter(worker.Holding)
	_, err := w.crew.Await(ctx)
	return err
}

// measure opens the window before any fuzzer starts and closes it after the last has
// stopped counting, so that no exec outside it can raise the score.
func (w *window) measure(ctx context.Context) (observation, error) {
	cpuBefore := w.crew.CPUTimes()
	load := w.openLoad(w.m)
	w.opened = proc.Now()
	w.crew.Enter(worker.Measuring)
	closeLoad := func() { load.Elapsed, load.After = proc.Now()-w.opened, w.readLoad(load.Forks) }
	timed := w.plan.Passes == 0
	if timed {
		if err := w.crew.Sleep(ctx, w.plan.Duration); err != nil {
			return observation{}, err
		}
		w.crew.Enter(worker.Stopped)
		closeLoad()
	}
	messages, err := w.crew.Await(ctx)
	if err != nil {
		return observation{}, err
	}
	length := load.Elapsed
	if !timed {
		closeLoad()
		for i := range messages {
			length = max(length, w.crew.Board(i).Finished-w.opened)
		}
	} else if w.m.subject.builtin {
		load.OwnIdle = 0
	}
	for i, after := range w.crew.CPUTimes() {
		load.CPUs, load.Given = append(load.CPUs, w.m.cpuOf(i)), append(load.Given, max(after-cpuBefore[i], 0))
	}
	return w.observe(messages, load, length), nil
}

func (w *window) observe(messages []worker.Message, load disturbance.Window, length time.Duration) observation {
	o := observation{counts: w.counts(), window: load, run: results.Run{Seconds: length.Seconds()}}
	if w.m.subject.uniform {
		o.paths = make([]int64, uniform.Paths)
	}
	for i, message := range messages {
		board := w.crew.Board(i)
		o.run.Execs += board.Execs
		o.restarting += board.Restarting / time.Duration(len(messages))
		if board.HungSince != 0 {
			o.restarting += min(max(w.opened+length-board.HungSince, 0), length) / time.Duration(len(messages))
		}
		o.edges = append(o.edges, message.Edges...)
		for path := range o.paths {
			o.paths[path] += board.Paths[path]
		}
		if message.Unpinned != "" {
			o.unpinned, o.window.Pool = message.Unpinned, w.host.Placement
		}
	}
	return o
}

func (w *window) counts() counts {
	c := counts{events: map[string]int64{}}
	for i := range w.m.FuzzersUsed {
		board := w.crew.Board(i)
		c.execs = append(c.execs, board.Execs)
		c.crashes, c.hangs = c.crashes+board.Crashes, c.hangs+board.Hangs
		for event := wire.FirstEvent; event < wire.PanicSite; event++ {
			if execs := board.Events[event]; execs > 0 && board.EventNames[event][0] != 0 {
				c.events[strings.ToValidUTF8(board.EventNames[event].String(), "?")] += execs
			}
		}
	}
	return c
}
