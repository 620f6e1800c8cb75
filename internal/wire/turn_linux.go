package wire

import (
	"sync/atomic"

	"execbench/internal/rawsys"
)

// PassTurn sets Header.Turn, and wakes the other side if it sleeps. Often it does not: on
// one CPU, a side that is woken tends to preempt its waker before that can go to sleep.
//
//go:nosplit
//go:norace
func (h *Header) PassTurn(turn uint32) (was uint32) {
	if was = atomic.SwapUint32(&h.Turn, turn); was&TurnAwaited != 0 {
		rawsys.FutexWake(&h.Turn)
	}
	return was &^ TurnAwaited
}

// SitOut sleeps through the other side's turn, and returns the turn that follows.
//
//go:nosplit
//go:norace
func (h *Header) SitOut(turn uint32) (next uint32) {
	for {
		next = atomic.LoadUint32(&h.Turn)
		if next&^TurnAwaited != turn {
			return next &^ TurnAwaited
		}
		if atomic.CompareAndSwapUint32(&h.Turn, next, turn|TurnAwaited) {
			rawsys.FutexWait(&h.Turn, turn|TurnAwaited)
		}
	}
}
