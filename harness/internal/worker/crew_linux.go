package worker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"execbench/harness/internal/proc"
	"execbench/internal/rawsys"
)

// Tick is how often a crew looks at its workers and calls OnTick.
const Tick = 250 * time.Millisecond

// Crew is a set of workers that go through their steps together.
type Crew struct {
	// Seeds holds the packed seeds. Scratch, if not nil, is the lifeline of the folder that the jobs use.
	Seeds, Scratch *os.File
	// Patience is how long the workers may show no sign of life.
	Patience time.Duration
	// Name says who a worker is, for an error. OnInput and OnTick may be nil.
	Name    func(worker int) string
	OnInput func(kind string, input []byte)
	OnTick  func()
	// OnStep, if not nil, may reject the message by which a worker ends a step.
	OnStep func(worker int, message Message) error

	workers  []*handle
	messages chan numbered
	closed   chan struct{}
	mark     proc.Mark
}

type numbered struct {
	Message
	worker int
	// lost says that the worker's socket has closed.
	lost bool
}

// Start launches a worker for each job. Close the crew whatever it returns.
func (c *Crew) Start(ctx context.Context, jobs ...Job) error {
	proc.Adopt()
	c.mark, c.messages, c.closed = proc.NewMark(), make(chan numbered, len(jobs)), make(chan struct{})
	for i, job := range jobs {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		h, err := launch(job, c.Seeds, c.Scratch)
		if h != nil {
			c.workers = append(c.workers, h)
			go h.relay(i, c.messages, c.closed)
		}
		if err != nil {
			return fmt.Errorf("%s: cannot start its worker: %w", c.Name(i), proc.SuspectLimits(proc.ExplainLimit(err)))
		}
	}
	return nil
}

// Board returns a worker's board.
func (c *Crew) Board(worker int) *Board { return c.workers[worker].board }

// CPUTimes returns the CPU time so far of each worker with all that is below it.
func (c *Crew) CPUTimes() []time.Duration {
	table := proc.ReadTable()
	times := make([]time.Duration, len(c.workers))
	for i, h := range c.workers {
		times[i] = table.CPUTime(h.pid)
	}
	return times
}

// Enter moves every worker on to a phase.
func (c *Crew) Enter(phase uint32) {
	for _, h := range c.workers {
		atomic.StoreUint32(&h.board.Phase, phase)
	}
	if phase == Warming || phase == Measuring { // Workers sleep before these alone.
		for _, h := range c.workers {
			rawsys.FutexWake(&h.board.Phase)
		}
	}
}

// Await returns the message by which each worker ends its current step.
func (c *Crew) Await(ctx context.Context) ([]Message, error) { return c.attend(ctx, nil) }

// Sleep looks after the workers while some time passes.
func (c *Crew) Sleep(ctx context.Context, duration time.Duration) error {
	_, err := c.attend(ctx, time.After(duration))
	return err
}

func (c *Crew) attend(ctx context.Context, alarm <-chan time.Time) ([]Message, error) {
	ticker := time.NewTicker(Tick)
	defer ticker.Stop()
	steps, ended := make([]Message, len(c.workers)), make([]bool, len(c.workers))
	var execs int64
	quietTicks := 0 // Ticks, unlike a clock, do not count while bench itself is stopped.
	for pending := len(c.workers); pending > 0; {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-alarm:
			return nil, nil
		case m := <-c.messages:
			quietTicks = 0
			if err := c.receive(m); err != nil {
				return nil, err
			}
			if m.Kind == "" {
				steps[m.worker], ended[m.worker] = m.Message, true
				pending--
			}
		case <-ticker.C:
			if err := c.checkWorkers(); err != nil {
				return nil, err
			}
			if quietTicks++; execs != c.execs() {
				execs, quietTicks = c.execs(), 0
			}
			for i := range c.workers {
				if !ended[i] && time.Duration(quietTicks)*Tick > c.Patience {
					return nil, fmt.Errorf("%s: its worker (pid %d) has shown no sign of life for %v", c.Name(i), c.workers[i].pid, c.Patience)
				}
			}
			if c.OnTick != nil {
				c.OnTick()
			}
		}
	}
	return steps, c.checkWorkers()
}

func (c *Crew) receive(m numbered) error {
	var err error
	switch {
	case m.lost:
		err = c.workers[m.worker].fate()
	case m.Failure != "":
		err = errors.New(m.Failure)
	case m.Kind == "" && c.OnStep != nil:
		err = c.OnStep(m.worker, m.Message)
	case m.Kind != "" && c.OnInput != nil:
		c.OnInput(m.Kind, m.Input)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", c.Name(m.worker), proc.SuspectLimits(err))
	}
	return nil
}

func (c *Crew) execs() (total int64) {
	for _, h := range c.workers {
		total += atomic.LoadInt64(&h.board.Execs)
	}
	return total
}

// checkWorkers finds a worker that has been stopped or killed. One that exits has a message on its way.
func (c *Crew) checkWorkers() error {
	for i, h := range c.workers {
		if h.poll(); h.news != nil && !h.news.Exited() {
			return fmt.Errorf("%s: %w", c.Name(i), proc.SuspectLimits(h.fate()))
		}
	}
	return nil
}

// Close ends the workers and all that they have started.
func (c *Crew) Close() {
	if c.closed == nil {
		return
	}
	close(c.closed)
	for _, h := range c.workers {
		h.dismiss()
	}
	const cleaningTime = 8 * time.Second
	deadline, tidy := time.Now().Add(cleaningTime+time.Duration(len(c.workers))*100*time.Millisecond), true
	for _, h := range c.workers {
		tidy = h.reap(deadline) && tidy
	}
	if !tidy {
		c.mark.EndOrphans()
		for _, h := range c.workers {
			c.mark.RemoveSegments(h.pid) // It may have died before it had marked one for removal.
		}
	}
	c.workers, c.closed = nil, nil
}

// Do has one worker do a Try or Command job, and returns its ending.
func (c *Crew) Do(ctx context.Context, job Job) (Ending, error) {
	defer c.Close()
	if err := c.Start(ctx, job); err != nil {
		return Ending{}, err
	}
	messages, err := c.Await(ctx)
	if err != nil {
		return Ending{}, err
	}
	return messages[0].Ending, nil
}
