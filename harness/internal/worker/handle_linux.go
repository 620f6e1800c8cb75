package worker

import (
	"encoding/gob"
	"fmt"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/proc"
	"execbench/internal/rawsys"
	"execbench/internal/shm"
)

// environment comes before the user's, and the first mention of a name wins. The driving
// thread blocks in raw system calls: it needs a second P beside it for the watchdog, and
// neither a collector nor signals that wait for it to yield.
var environment = []string{"GOMAXPROCS=2", "GOGC=off", "GOMEMLIMIT=off", "GODEBUG=asyncpreemptoff=1", "GOTRACEBACK=none"}

// handle is bench's end of one worker.
type handle struct {
	pid    int
	socket *os.File
	stderr *proc.Tail
	memory []byte
	board  *Board
	// news is the first change of the worker's state, and ending its last.
	news, ending *unix.WaitStatus
}

// launch returns a handle if the worker has started, even with an error.
func launch(job Job, seeds, scratch *os.File) (*handle, error) {
	boardFile, memory, err := shm.Create("board", shm.SizeOf[Board]())
	if err != nil {
		return nil, err
	}
	defer boardFile.Close() //nolint:errcheck // The mapping lives on.
	h := &handle{memory: memory, board: shm.View[Board](memory)}
	if err := h.start(boardFile, seeds, scratch); err != nil {
		h.release()
		return nil, err
	}
	const patience = 30 * time.Second
	_ = h.socket.SetWriteDeadline(time.Now().Add(patience))
	if err := gob.NewEncoder(h.socket).Encode(job); err != nil {
		return h, h.fate()
	}
	return h, nil
}

func (h *handle) start(board, seeds, scratch *os.File) (err error) {
	if h.stderr, err = proc.NewTail(); err != nil {
		return err
	}
	defer h.stderr.Writer.Close() //nolint:errcheck // The worker has its own copy.
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer rawsys.Close(ends[1])
	_ = syscall.SetNonblock(ends[0], true) // Then reading it holds no thread.
	h.socket = os.NewFile(uintptr(ends[0]), "worker")
	stderr := h.stderr.Writer.Fd()
	files := []uintptr{uintptr(ends[1]), stderr, stderr, boardFD: board.Fd(), seedsFD: seeds.Fd(), scratchFD: scratch.Fd()}
	h.pid, err = proc.StartSelf([]string{Role}, environment, files)
	return err
}

func (h *handle) relay(number int, messages chan<- numbered, closed <-chan struct{}) {
	decoder := gob.NewDecoder(h.socket)
	for lost := false; !lost; {
		m := numbered{worker: number}
		lost = decoder.Decode(&m.Message) != nil
		m.lost = lost
		select {
		case messages <- m:
		case <-closed:
			return
		}
	}
}

func (h *handle) poll() {
	if h.ending != nil {
		return
	}
	if changed, status := proc.Poll(h.pid); changed != 0 {
		if h.news == nil {
			h.news = &status
		}
		if proc.Ended(status) {
			h.ending = &status
		}
	}
}

// fate says what has become of a worker that no longer answers.
func (h *handle) fate() error {
	for start := time.Now(); h.news == nil && time.Since(start) < time.Second; time.Sleep(time.Millisecond) {
		h.poll()
	}
	if h.news == nil {
		return fmt.Errorf("its worker (pid %d) does not answer", h.pid)
	}
	return fmt.Errorf("its worker (pid %d) %s%s", h.pid, proc.Describe(*h.news), proc.Quote("It said:", h.stderr.Text()))
}

// dismiss has the worker clean up and exit, even if it is stopped.
func (h *handle) dismiss() {
	_ = h.socket.Close()
	if h.ending == nil {
		_ = unix.Kill(h.pid, unix.SIGCONT)
	}
}

// reap waits for the worker, kills it at the deadline, and reports whether it has cleaned up.
func (h *handle) reap(deadline time.Time) (tidy bool) {
	const afterKill = 2 * time.Second
	for h.poll(); h.ending == nil && time.Since(deadline) < afterKill; h.poll() {
		if time.Now().After(deadline) {
			_ = unix.Kill(h.pid, unix.SIGKILL)
		}
		time.Sleep(time.Millisecond)
	}
	proc.Forget(h.pid)
	h.release()
	return h.ending != nil && *h.ending == 0
}

func (h *handle) release() {
	_ = h.socket.Close()
	if h.stderr != nil {
		h.stderr.Text()
	}
	shm.Unmap(h.memory)
}
