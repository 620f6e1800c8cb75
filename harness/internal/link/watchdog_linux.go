package link

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/proc"
)

// position names one exec: a slot within a round.
func position(round uint64, slot uint32) uint64 { return round<<16 | uint64(slot&0xffff) }

// watch gives every wait of a round its deadline, so that rounds need no timer of their own.
func (l *Link) watch() {
	var last uint64
	var lastChild int
	var since time.Time
	killed := false
	for range time.Tick(min(max(l.config.Timeout/10, time.Millisecond), 100*time.Millisecond)) {
		if l.pollServer() {
			l.serverLost()
		}
		round, child := l.round.Load(), int(l.child.Load())
		at := position(round, atomic.LoadUint32(&l.Header.Current))
		if at != last || child != lastChild || round%2 == 0 {
			last, lastChild, since, killed = at, child, time.Now(), false
			continue
		}
		switch waited := time.Since(since); {
		case waited > l.config.Timeout+l.config.Patience:
			l.abort(fmt.Errorf("the fork server (pid %d) has not answered for %v", l.server, waited.Round(time.Second)))
		case waited >= l.config.Timeout && child != 0 && !killed:
			killed = true
			l.killChild(child, at)
		}
	}
}

func (l *Link) killChild(child int, at uint64) {
	// The pid is the target's word, and a stranger must not suffer for that.
	if !proc.IsDescendant(child) {
		return
	}
	if info, _ := proc.Lookup(child); info.Stopped && !l.config.Program.Persistent {
		l.abort(fmt.Errorf("the target's child (pid %d) was stopped by a signal", child))
	}
	l.killedAt.Store(at)
	l.killedChild.Store(int64(child))
	_ = unix.Kill(child, unix.SIGKILL)
}

// pollServer reaps whatever the target has orphaned, and reports whether the server has ended or been stopped.
func (l *Link) pollServer() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for !l.closed && l.serverNews == nil {
		pid, status := proc.Poll(-1)
		if pid == 0 {
			break
		}
		if pid == l.server {
			news := status
			l.serverNews = &news
		}
	}
	return !l.closed && l.serverNews != nil
}

// serverFate says why the server's pipe has closed.
func (l *Link) serverFate() string {
	for start := time.Now(); time.Since(start) < time.Second; time.Sleep(time.Millisecond) {
		if l.pollServer() {
			return proc.Describe(*l.serverNews)
		}
	}
	return "closed its pipes"
}

func (l *Link) serverLost() {
	if l.config.Program.Native && int(l.Header.Slots) != l.config.Slots {
		l.abort(errors.New("the target scribbled over the shared memory, so no new child can use it"))
	}
	l.abort(fmt.Errorf("the target's fork server (pid %d) %s", l.server, l.serverFate()))
}

// Verify fails the link if its server has been disturbed since the watchdog last looked.
func (l *Link) Verify() {
	if l.pollServer() {
		l.serverLost()
	}
}

// abort ends the link with the first error that any goroutine meets. It does not return.
func (l *Link) abort(err error) {
	if err = l.closeWith(err); err != nil {
		l.fail(err)
	}
	select {}
}

// closeWith closes the link and adds the target's last words to err. It returns nil if the link was closed before.
func (l *Link) closeWith(err error) error {
	stderr, first := l.close()
	if !first {
		return nil
	}
	return errors.New(err.Error() + proc.Quote("The end of its stderr:", stderr))
}

// Close kills the target and all that it has started, and returns the end of its stderr.
func (l *Link) Close() string {
	stderr, _ := l.close()
	return stderr
}

func (l *Link) close() (stderr string, first bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return "", false
	}
	l.closed = true
	l.mark.EndChildren(l.server)
	if l.stderr != nil {
		stderr = l.stderr.Text()
	}
	return stderr, true
}
