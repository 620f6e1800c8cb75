//go:build linux

package faults

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"execbench/results"
)

// atChosenCall is the kind of the faults in stretches too short for a random moment to find.
const atChosenCall = "a signal at a chosen call"

// moment is a time in a measurement of two runs.
type moment struct {
	afterRuns int
	delay     time.Duration
}

func (m moment) String() string {
	return fmt.Sprintf("%dus after %d runs", m.delay.Microseconds(), m.afterRuns)
}

// randomMoment favours the short stretches in which processes start and the record is saved.
func randomMoment(random *rand.Rand, s setup, mostRuns int) moment {
	m := moment{afterRuns: random.IntN(mostRuns + 1)}
	longest := pick(random, []time.Duration{30 * time.Millisecond, s.window(), s.window()})
	switch m.afterRuns {
	case 0:
		longest += longest / 4
	case 1:
		longest -= longest / 4 // Leaves time to find the victim.
	case 2:
		longest = time.Millisecond
	}
	m.delay = time.Duration(random.Int64N(int64(longest)))
	return m
}

// startUntil starts a measurement of two runs and returns at the moment.
func (b *sandbox) startUntil(m moment, fuzzers int) *bench {
	b.planned = 2
	r := b.start("--runs", "2", "--fuzzers", strconv.Itoa(fuzzers))
	r.reach("the moment", func() bool { return r.finishedRuns() >= m.afterRuns })
	time.Sleep(m.delay)
	return r
}

// signalFaults deals the moments out to each signal and victim in turn, and each of those to its setups in turn.
func signalFaults(random *rand.Rand) (faults []fault) {
	type blow struct {
		signal unix.Signal
		victim role // Empty for bench.
	}
	blows := []blow{{signal: unix.SIGINT}, {signal: unix.SIGTERM}, {signal: unix.SIGHUP}, {signal: unix.SIGKILL}}
	for _, victim := range []role{worker, forkServer, child, aflFuzz} {
		blows = append(blows, blow{unix.SIGKILL, victim}, blow{unix.SIGSTOP, victim})
	}
	moments := 2 * len(blows)
	if *full {
		moments = 200
	}
	orders := map[blow][]setup{}
	for i := range moments {
		blow := blows[i%len(blows)]
		if len(orders[blow]) == 0 {
			order := setupsWhere(func(s setup) bool { return blow.victim != aflFuzz || s.underAFL() })
			random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
			orders[blow] = order
		}
		s, fuzzers, choice := orders[blow][0], 1+random.IntN(2), random.IntN(1<<16)
		orders[blow] = orders[blow][1:]
		f := fault{kind: unix.SignalName(blow.signal) + " to ", setups: []setup{s}}
		var at moment
		if blow.victim == "" {
			at, f.kind = randomMoment(random, s, 2), f.kind+"bench"
			f.run = func(b *sandbox) outcome { return b.startUntil(at, fuzzers).interrupt(blow.signal) }
		} else {
			at, f.kind = randomMoment(random, s, 1), f.kind+string(blow.victim)
			f.run = func(b *sandbox) outcome { return b.startUntil(at, fuzzers).strike(blow.signal, blow.victim, choice) }
		}
		f.variant = at.String()
		faults = append(faults, f)
	}
	return append(faults,
		fault{kind: atChosenCall, variant: "shmat", setups: setupsNamed("c-signal", "c-fork"), run: killWithFreshSegment},
		fault{kind: atChosenCall, variant: "exec", setups: setupsNamed("futex", "afl-fork"), run: stopBeforeExec})
}

// interrupt signals bench's process group, as a terminal does.
func (r *bench) interrupt(signal unix.Signal) outcome {
	_ = unix.Kill(-r.pid, signal)
	runsLeft := r.planned - r.finishedRuns()
	result := r.verify()
	if runsLeft > 1 || r.finishedRuns() < r.planned {
		r.wantCode(128 + int(signal))
	} else {
		r.wantCode(128+int(signal), 0)
	}
	if stored := r.storedRuns(); stored != r.finishedRuns() && (signal != unix.SIGKILL || stored != 0) {
		r.Errorf("%d runs were finished, and %d are stored", r.finishedRuns(), stored)
	}
	return result
}

func (b *sandbox) storedRuns() int {
	if m := b.stored(); m != nil {
		return len(m.Runs)
	}
	return 0
}

// strike signals the next process that has the role. Choice picks among several.
func (r *bench) strike(signal unix.Signal, victim role, choice int) outcome {
	var runsBefore int
	var inWindow bool
	r.await("a victim", func() bool {
		prepared := r.prepared()
		candidates := r.members(victim)
		if len(candidates) == 0 || !prepared && victim != worker {
			return false
		}
		m := candidates[choice%len(candidates)]
		if runsBefore = r.finishedRuns(); unix.Kill(m.pid, signal) != nil {
			return false
		}
		// A window cannot close sooner than its length after its worker's start.
		inWindow = prepared && sinceBoot() < m.worker.started+r.window()
		return true
	})
	result := r.verify()
	if r.storedRuns() != r.finishedRuns() {
		r.Errorf("%d runs were finished, and %d are stored", r.finishedRuns(), r.storedRuns())
	}
	if result == scored || result == flagged {
		r.wantCode(0)
	} else {
		r.wantCode(1)
		r.wantToSay(`pid \d+|target|afl-fuzz`)
	}
	// Other children may be stopping or ending of their own accord, or be replaced.
	vital := victim != child || signal == unix.SIGKILL && !r.underAFL() && !r.ownTarget() && r.handoff != results.HandoffFork
	if vital && inWindow && r.storedRuns() > runsBefore {
		r.Errorf("run %d is scored, though it lost %s", runsBefore+1, victim)
	}
	return result
}

// killWithFreshSegment ends a worker between making a SysV segment and marking it for removal.
func killWithFreshSegment(b *sandbox) outcome {
	b.filterCall(unix.SYS_SHMAT, unix.SECCOMP_RET_KILL_PROCESS)
	return b.measure().verifyRefusal(1, "its worker .* was killed")
}

// stopBeforeExec stops each new process while its parent still waits for it to exec.
func stopBeforeExec(b *sandbox) outcome {
	b.wrap("strace", "-f", "-o", os.DevNull, "-e", "trace=setpgid", "-e", "inject=setpgid:signal=SIGSTOP")
	b.env = []string{"GOMAXPROCS=1"} // As on one CPU, where the wait leaves bench the least room.
	return b.measure().verifyRefusal(1, "stopped")
}

func suspensionFaults(random *rand.Rand) []fault {
	share := random.Float64() / 2
	suspended := func(b *sandbox, signal unix.Signal) (r *bench, inWindow bool) {
		r = b.start("--duration", (3 * b.window()).String())
		r.awaitFuzzing()
		time.Sleep(time.Duration(share * float64(b.window())))
		workers := r.members(worker)
		_ = unix.Kill(-r.pid, signal)
		inWindow = len(workers) > 0 && sinceBoot() < workers[0].started+2*b.window()
		if inWindow {
			r.reach("bench stopped", func() bool { p, _ := lookup(r.pid); return p.state == "T" })
		}
		return r, inWindow
	}
	resume := func(signal unix.Signal) func(*sandbox) outcome {
		return func(b *sandbox) outcome {
			r, inWindow := suspended(b, signal)
			if running := r.members(worker); signal == unix.SIGTSTP && inWindow && len(running) > 0 {
				b.Errorf("%v runs on behind a suspended bench", running)
			}
			time.Sleep(b.window())
			// A stop that comes late must not be left without its SIGCONT.
			r.await("bench to end", func() bool {
				if p, _ := lookup(r.pid); p.state == "T" {
					_ = unix.Kill(-r.pid, unix.SIGCONT)
				}
				return false
			})
			if inWindow {
				r.wantToSay("(?s)not scored and starts again.*run 1 of 1")
			}
			return r.verifyWhole()
		}
	}
	faults := []fault{
		{kind: "Ctrl-Z and resume", run: resume(unix.SIGTSTP)},
		{kind: "SIGSTOP to bench and resume", setups: plainSetups, run: resume(unix.SIGSTOP)},
		{kind: "Ctrl-Z and kill", setups: plainSetups, run: func(b *sandbox) outcome {
			r, inWindow := suspended(b, unix.SIGTSTP)
			_ = unix.Kill(-r.pid, unix.SIGTERM)
			_ = unix.Kill(-r.pid, unix.SIGCONT)
			if !inWindow {
				return r.verify()
			}
			return r.verifyRefusal(128+int(unix.SIGTERM), "interrupted")
		}},
	}
	for _, victim := range []role{worker, forkServer, aflFuzz} {
		faults = append(faults, fault{
			kind: "a pause within a run", variant: "of " + string(victim), run: func(b *sandbox) outcome { return pause(b, victim) },
			setups: setupsWhere(func(s setup) bool { return slices.Contains(s.chain(), victim) }),
		})
	}
	return faults
}

// pause stops a process for most of a run, which then ends as if nothing had happened.
func pause(b *sandbox, victim role) outcome {
	r := b.start("--duration", (3 * b.window()).String())
	r.awaitFuzzing()
	time.Sleep(b.window() / 2)
	inWindow := false
	for _, m := range r.members(victim) {
		_ = unix.Kill(m.pid, unix.SIGSTOP)
		inWindow = sinceBoot() < m.worker.started+2*b.window()
		resumption := time.AfterFunc(2*b.window(), func() { _ = unix.Kill(m.pid, unix.SIGCONT) })
		defer resumption.Stop()
	}
	if inWindow {
		return r.verifyRefusal(1, "stopped")
	}
	return r.verify()
}
