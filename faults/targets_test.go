//go:build linux

package faults

import (
	"time"

	"golang.org/x/sys/unix"

	"execbench/results"
)

func targetFaults() (faults []fault) {
	own := setupsWhere(setup.ownTarget)
	for _, c := range []struct {
		kind, behaviour string
		// refusal is what bench says if it gives up; empty where it must not.
		refusal string
	}{
		{"target forks", "daemon", ""},
		{"target forks", "twin", "target|afl-fuzz"},
		{"target closes descriptors", "close", "target|afl-fuzz"},
		{"target ignores signals", "deaf", ""},
		{"target scribbles", "scribble-ones", "scribbled|no exec finished|afl-fuzz"},
		{"target scribbles", "scribble-zeros", "scribbled|no exec finished|afl-fuzz"},
		{"target kills its group", "kill-group", "fork server"},
	} {
		f := fault{kind: c.kind, variant: c.behaviour, setups: own, run: func(b *sandbox) outcome {
			b.env = []string{"DO=" + c.behaviour}
			r := b.measure("--exec-timeout", "200ms")
			if c.refusal == "" {
				return r.verifyWhole()
			}
			return r.verifyWholeOrRefusal(c.refusal)
		}}
		if c.behaviour == "twin" { // A Go program cannot fork and go on.
			f.setups = setupsWhere(func(s setup) bool { return s.ownTarget() && s.target != goProgram })
		}
		faults = append(faults, f)
	}
	return append(faults,
		fault{kind: "target forks", variant: "and bench is killed", setups: own, run: func(b *sandbox) outcome { return killAmongDaemons(b, "") }},
		fault{kind: "target forks", variant: "and its worker is killed", setups: own, run: func(b *sandbox) outcome { return killAmongDaemons(b, worker) }},
		fault{kind: "target hangs past the window", run: hangPastWindow, setups: setupsWhere(func(s setup) bool { return s.ownTarget() && !s.underAFL() })},
		// afl-fuzz may overrun its time until bench gives up on it.
		fault{kind: "target hangs past the window", run: hangPastWindow, fullOnly: true, setups: setupsWhere(func(s setup) bool { return s.ownTarget() && s.underAFL() })},
	)
}

// killAmongDaemons kills bench, or else the victim, once the target has left daemons.
func killAmongDaemons(b *sandbox, victim role) outcome {
	b.env = []string{"DO=daemon"}
	r := b.start("--duration", "1h")
	r.awaitFuzzing()
	r.reach("some daemons", func() bool { return countedExecs() > 200 })
	if victim == "" {
		return r.interrupt(unix.SIGKILL)
	}
	must(b.T, unix.Kill(r.members(victim)[0].pid, unix.SIGKILL))
	return r.verifyRefusal(1, "killed by SIGKILL")
}

// hangPastWindow has one exec take most of a run and end after it, where it is not counted.
func hangPastWindow(b *sandbox) outcome {
	flag := privateDir + "/hang now"
	b.env = []string{"DO=flagged-hang", "FLAG=" + flag}
	r := b.start("--duration", "2s", "--exec-timeout", "2s")
	r.awaitFuzzing()
	time.Sleep(400 * time.Millisecond)
	workers := r.members(worker)
	b.write(flag, "")
	early := len(workers) > 0 && sinceBoot() < workers[0].started+time.Second
	result := r.verifyWholeOrRefusal("no exec finished|afl-fuzz")
	if m := b.stored(); early && m != nil && !m.HasWarning(results.WarnRestarts) {
		b.Errorf("a hang took half of the run, and the warnings are %v", m.Warnings)
	}
	return result
}
