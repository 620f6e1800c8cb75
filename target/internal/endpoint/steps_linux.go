package endpoint

import (
	"sync/atomic"
	"syscall"

	"execbench/internal/rawsys"
	"execbench/internal/wire"
)

// ServeUntilChildless answers the driver's requests by resuming the stopped child. It returns
// on a request for which the server must start a new child, and ends the process when
// the driver is gone.
//
//go:nosplit
//go:norace
func (e *Endpoint) ServeUntilChildless() {
	for {
		wasKilled, ok := rawsys.ReadWord(e.control)
		if !ok {
			rawsys.Exit(0)
		}
		if e.child == 0 {
			return
		}
		if wasKilled != 0 {
			rawsys.Wait(e.child)
			return
		}
		rawsys.Kill(e.child, syscall.SIGCONT)
		e.Attend(e.child)
	}
}

// Attend tells the driver which child has its input and, once that has ended or
// stopped, how. A negated errno in place of the child says why there is none.
//
//go:nosplit
//go:norace
func (e *Endpoint) Attend(child int) {
	if !rawsys.WriteWord(e.status, uint32(child)) || child < 0 {
		rawsys.Exit(1)
	}
	status, ok := rawsys.Wait(child)
	if !ok {
		rawsys.Exit(1)
	}
	if status != 0 && status == e.CrashStatus {
		status = uint32(syscall.SIGABRT)
	}
	const stopped = 0x7f
	if e.child = 0; status&0xff == stopped {
		e.child = child
	}
	if !rawsys.WriteWord(e.status, status) {
		rawsys.Exit(1)
	}
	if e.Futex {
		atomic.StoreUint32(&e.Header.Turn, wire.TurnGone)
		rawsys.FutexWake(&e.Header.Turn)
	}
}

// Enter marks a slot as the child's current one and returns its input.
//
//go:nosplit
//go:norace
func (e *Endpoint) Enter(slot int) []byte {
	e.Header.Current = uint32(slot)
	length := min(int(e.Lengths[slot]), e.Stride)
	return e.Input(slot)[:length:length]
}

// Yield hands the turn from the child, whose pid is self, to the driver, and returns
// when there are more inputs.
//
//go:nosplit
//go:norace
func (e *Endpoint) Yield(self int) {
	if !e.Futex {
		rawsys.Kill(self, syscall.SIGSTOP)
		return
	}
	e.Header.PassTurn(wire.TurnDriver)
	e.Header.SitOut(wire.TurnDriver)
}
