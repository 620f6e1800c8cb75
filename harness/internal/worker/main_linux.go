package worker

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"execbench/harness/internal/link"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/stream"
	"execbench/internal/shm"
)

// process is the state of a worker.
type process struct {
	mark     proc.Mark
	unpinned string
	link     atomic.Pointer[link.Link]
	sending  sync.Mutex
	encoder  *gob.Encoder
	cleaning sync.Once
}

// Main is the whole life of a worker process.
func Main() {
	runtime.LockOSThread()
	proc.SetName("bench-worker")
	proc.Adopt()
	proc.ForbidCoreDumps()
	for _, fd := range []int{boardFD, seedsFD, scratchFD} {
		syscall.CloseOnExec(fd)
	}
	p := &process{mark: proc.NewMark(), encoder: gob.NewEncoder(os.Stdin)}
	var job Job
	if err := gob.NewDecoder(os.Stdin).Decode(&job); err != nil {
		p.exit()
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		p.exit()
	}()
	if job.CPUs != nil {
		if err := proc.Pin(job.CPUs...); err != nil {
			p.unpinned = err.Error()
		}
	}
	if err := p.do(job); err != nil {
		p.fail(err)
	}
	select {} // Bench may still want to read the target's CPU time.
}

func (p *process) do(job Job) error {
	if job.Command != nil {
		return p.runCommand(job.Command)
	}
	packed, err := shm.Map(seedsFD)
	if err != nil {
		return proc.ExplainLimit(err)
	}
	seeds, err := stream.Unpack(packed)
	switch {
	case err != nil:
		return err
	case job.Fuzz != nil:
		return p.fuzz(job.Fuzz, seeds)
	case job.Try != nil:
		return p.try(job.Try, seeds)
	}
	return errors.New("the worker was given no job")
}

func (p *process) startLink(config link.Config, seeds [][]byte) (*link.Link, error) {
	l, err := link.Start(config, stream.Longest(seeds), p.fail)
	p.link.Store(l)
	return l, err
}

func (p *process) send(message Message) {
	p.sending.Lock()
	defer p.sending.Unlock()
	message.Unpinned = p.unpinned
	if p.encoder.Encode(message) != nil {
		p.exit()
	}
}

func (p *process) fail(err error) {
	p.clean()
	p.send(Message{Failure: err.Error()})
	p.exit()
}

// clean ends all that is below this process, and lets nothing new start.
func (p *process) clean() {
	p.cleaning.Do(func() {
		syscall.ForkLock.Lock()
		if l := p.link.Load(); l != nil {
			l.Close()
		}
		p.mark.EndChildren(0)
	})
}

func (p *process) exit() {
	p.clean()
	os.Exit(0)
}
