package link

import (
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/coverage"
	"execbench/harness/internal/proc"
	"execbench/internal/rawsys"
	"execbench/internal/wire"
)

const wordSize = 4

// Link is a running fork server and the memory shared with it.
type Link struct {
	wire.Link
	// Status is the wait status that ended the last round, if one did.
	Status unix.WaitStatus

	config          Config
	fail            func(error)
	mark            proc.Mark
	server          int
	control, status int
	futex, mayStop  bool
	crashCodes      []int
	// alive says that the child of the last round is waiting for more.
	alive bool

	// answers takes a pid and a status in one read, where both have come.
	answers [2 * wordSize]byte
	unread  int

	viaFile   bool
	inputPath *byte
	// stdin and memory are held to keep their descriptors open.
	stdin, memory *os.File
	stdinFD       int
	stderr        *proc.Tail

	// The rest is shared with the watchdog. round is odd while one is under way.
	round atomic.Uint64
	child atomic.Int64
	// killedAt is the position at which the watchdog killed killedChild.
	killedAt    atomic.Uint64
	killedChild atomic.Int64

	mutex      sync.Mutex
	serverNews *unix.WaitStatus
	closed     bool
}

// Persisted reports whether the last round left the child alive.
func (l *Link) Persisted() bool { return l.alive }

// Run has the target run the slots from first up to end, whose maps must be clear. It
// stops after an input that ends the child, and returns the slot after the last that ran.
func (l *Link) Run(first, end int) (next int, outcome Outcome) {
	l.Header.First, l.Header.End, l.Header.Current = uint32(first), uint32(end), uint32(first)
	if l.viaFile {
		l.writeInput()
	}
	round := l.round.Add(1)
	var done bool
	if l.futex {
		done = l.futexRound()
	} else {
		done = l.pipeRound()
	}
	l.round.Add(1)
	if l.alive = done; done {
		return end, Survived
	}
	slot := min(max(int(l.Header.Current), first), end-1)
	return slot + 1, l.judge(position(round, uint32(slot)))
}

func (l *Link) futexRound() (done bool) {
	now := l.Header.PassTurn(wire.TurnChild)
	if !l.alive {
		l.request()
	}
	if !l.alive || now == wire.TurnDriver {
		now = l.Header.SitOut(wire.TurnChild)
	}
	switch now {
	case wire.TurnDriver:
		return true
	case wire.TurnGone:
		l.Status = unix.WaitStatus(l.readWord())
	default:
		l.abort(fmt.Errorf("the target scribbled over the shared memory: the turn is %#x", now))
	}
	return false
}

func (l *Link) pipeRound() (done bool) {
	l.request()
	l.Status = unix.WaitStatus(l.readWord())
	return l.mayStop && l.Status.Stopped()
}

// request asks for a run. The server always reaps a killed child before we ask again,
// or on resuming it, so it never needs telling.
func (l *Link) request() {
	l.child.Store(0)
	if !rawsys.WriteWord(l.control, 0) {
		l.serverLost()
	}
	word := l.readWord()
	const highestPID, highestErrno = 1 << 22, 4095
	switch pid := int32(word); {
	case pid > 1 && pid <= highestPID:
		l.child.Store(int64(pid))
	case word&wire.OldError == wire.OldError && word>>8&0xffff < 128:
		l.abort(fmt.Errorf("the target %w", serverError(word>>8&0xffff)))
	case pid < 0 && pid >= -highestErrno:
		l.abort(fmt.Errorf("the fork server cannot fork: %w", proc.ExplainLimit(syscall.Errno(-pid))))
	default:
		l.abort(fmt.Errorf("the target %w", nonsense("%d is not the pid of a child", pid)))
	}
}

func (l *Link) readWord() uint32 {
	for l.unread < wordSize {
		n := rawsys.Read(l.status, l.answers[l.unread:])
		if n <= 0 {
			l.serverLost()
		}
		l.unread += n
	}
	word := binary.NativeEndian.Uint32(l.answers[:])
	l.unread = copy(l.answers[:], l.answers[wordSize:l.unread])
	return word
}

// judge says what the end of the child means for the input at a position.
func (l *Link) judge(at uint64) Outcome {
	status, child := l.Status, l.child.Load()
	switch {
	case status > 0xffff:
		l.abort(fmt.Errorf("the target %w", nonsense("%#x is not a wait status", uint32(status))))
	case status.Stopped():
		l.abort(fmt.Errorf("the target's child (pid %d) %s", child, proc.Describe(status)))
	case status.Signaled() && status.Signal() == unix.SIGKILL:
		if l.killedChild.Swap(0) != child {
			return Killed
		}
		if l.killedAt.Load() == at {
			return Hung
		}
		return Void
	case status.Signaled() || slices.Contains(l.crashCodes, status.ExitStatus()):
		return Crashed
	}
	return Survived
}

// Explain puts the outcome of the last round into words that follow a subject.
func (l *Link) Explain(outcome Outcome) string {
	if outcome == Hung {
		return fmt.Sprintf("did not finish within %v", l.config.Timeout)
	}
	return proc.Describe(l.Status)
}

// Signature stands for the coverage in a slot, to tell findings apart.
func (l *Link) Signature(slot int) uint64 {
	if l.config.Program.Native {
		return coverage.Signature(l.Map(slot), wire.PanicSite)
	}
	return coverage.Signature(l.Map(slot), l.MapSize)
}

// writeInput copies the one slot to the target's stdin or file. The target may have
// changed or removed either, so nothing is assumed of them.
func (l *Link) writeInput() {
	input := l.Input(0)[:l.Lengths[0]]
	fd, errno := l.stdinFD, syscall.Errno(0)
	if l.inputPath == nil {
		rawsys.Rewind(fd)
	} else if fd, errno = rawsys.Create(l.inputPath); errno == 0 {
		defer rawsys.Close(fd)
	}
	if errno == 0 {
		errno = rawsys.Overwrite(fd, input)
	}
	if errno == 0 {
		errno = rawsys.Truncate(fd, len(input))
	}
	if errno != 0 {
		l.abort(fmt.Errorf("cannot write the target's input: %w", errno))
	}
}
