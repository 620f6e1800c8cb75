//go:build linux

package harness

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"execbench/internal/machine"
	"execbench/internal/testenv"
	"execbench/results"
	"execbench/target/builtin"
)

// uniformPass is the work of the workload uniform-1. If it changes, so must that name.
var uniformPass = []int64{2824, 2831, 2912, 2802}

func TestOnePassIsTheSameWorkUnderEveryHandoff(t *testing.T) {
	for _, plan := range []Plan{{Handoff: "futex"}, {Handoff: "signal"}, {Handoff: "batch"}, {Handoff: "fork", Targets: []string{"test-instr"}}} {
		s := score(t, plan)
		if diff := cmp.Diff(uniformPass, s.Paths); diff != "" || s.Workload != "uniform-1" || s.Handoff != plan.Handoff {
			t.Errorf("%s: workload %s, handoff %s, paths:\n%s", plan.Handoff, s.Workload, s.Handoff, diff)
		}
		for _, execs := range s.Paths {
			if share := float64(execs) * 4 / float64(s.ExecsTotal); math.Abs(share-1) > 0.1 {
				t.Errorf("a path has %.2f of its share", share)
			}
		}
	}
}

func TestPassesAndFuzzersMultiplyTheWork(t *testing.T) {
	s := score(t, Plan{Handoff: "batch", Passes: 3, Runs: 2, Fuzzers: 5, Modes: []string{"multicore"}})
	if want := uniformPass[0] * 3 * 2 * 5; s.Paths[0] != want {
		t.Errorf("path 0 has %d execs, want %d", s.Paths[0], want)
	}
}

func TestTimedRunsAddUp(t *testing.T) {
	cpus := len(machine.Host().Placement)
	s := score(t, Plan{Duration: 120 * time.Millisecond, Runs: 2, Fuzzers: cpus + 1, Modes: []string{"multicore"}})
	var execs, onPaths int64
	for _, run := range s.Runs {
		execs += run.Execs
		if run.Seconds < 0.12 || len(run.CPUSeconds) != cpus+1 {
			t.Errorf("run %+v", run)
		}
	}
	for _, n := range s.Paths {
		onPaths += n
	}
	if execs != s.ExecsTotal || onPaths != execs || !s.HasWarning(results.WarnOversubscribed) || s.EndedBy != results.EndedByRuns {
		t.Errorf("runs sum to %d and paths to %d in %+v", execs, onPaths, s.Measurement)
	}
}

func TestRunsAreInterleaved(t *testing.T) {
	var order []string
	observer := Observer{RunDone: func(a Activity, _ results.Run) { order = append(order, a.Mode[:1]+strconv.Itoa(a.Run)) }}
	if _, err := tryPlan(t, Plan{Handoff: "batch", Runs: 3, Modes: []string{"singlecore", "multicore"}}, observer); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(order, " "); got != "s1 m1 m2 s2 s3 m3" {
		t.Errorf("order %s", got)
	}
}

func TestPrecisionOrTimeEndsAMeasurement(t *testing.T) {
	if s := score(t, Plan{Handoff: "batch", Precision: 1e6}); s.EndedBy != results.EndedByPrecision || len(s.Runs) != 2 {
		t.Errorf("ended by %s after %d runs", s.EndedBy, len(s.Runs))
	}
	if s := score(t, Plan{Handoff: "batch", Precision: 1e-9, MaxTime: 300 * time.Millisecond}); s.EndedBy != results.EndedByMaxTime {
		t.Errorf("ended by %s", s.EndedBy)
	}
}

func TestAnInterruptKeepsTheFinishedRuns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	session, err := Open(ctx, Plan{Passes: 1, Runs: 3}, Observer{RunDone: func(Activity, results.Run) { cancel() }})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	record, err := session.Measure(ctx)
	if !errors.Is(err, context.Canceled) || len(record.Scores()) != 1 {
		t.Fatalf("%v, %+v", err, record)
	}
	if s := record.Scores()[0]; len(s.Runs) != 1 || !s.HasWarning(results.WarnInterrupted) || s.EndedBy != results.EndedByInterrupt {
		t.Errorf("%+v", s.Measurement)
	}
}

func TestABusyLoopOnTheCPUIsCaught(t *testing.T) {
	cpu := strconv.Itoa(machine.Host().Placement[0])
	loop := exec.Command(testenv.Program(t, "taskset"), "-c", cpu, "sh", "-c", "while :; do :; done")
	if err := loop.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = loop.Process.Kill(), loop.Wait() }()
	if s := score(t, Plan{Duration: 500 * time.Millisecond}); !s.HasWarning(results.WarnContended) {
		t.Errorf("no warning; the run lost %v", *s.Runs[0].LostShare)
	}
}

func TestAFairShareOfInputsGetsIntoTheDecoders(t *testing.T) {
	for _, name := range []string{"json-decode", "png-decode"} {
		s := score(t, Plan{Targets: []string{name}, Handoff: "batch"})
		share := float64(s.Events[builtin.AcceptedEvent]) / float64(s.ExecsTotal)
		if share < 0.3 || share > 0.9 || !strings.Contains(s.Workload, "-go1.") {
			t.Errorf("%s, workload %s: %.2f of the inputs got past the first checks", name, s.Workload, share)
		}
	}
}

func TestASweepSavesEachPointOnce(t *testing.T) {
	session, err := Open(t.Context(), Plan{Passes: 1, Runs: 1, Handoff: "batch"}, Observer{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	var points []int
	sweeps := map[string]bool{}
	err = session.Sweep(t.Context(), []int{3, 1, 3}, func(record *results.Record) error {
		points, sweeps[record.Config.Sweep] = append(points, record.Scores()[0].FuzzersUsed), true
		return nil
	})
	if err != nil || !slices.Equal(points, []int{3, 1}) || len(sweeps) != 1 || sweeps[""] {
		t.Errorf("%v: points %v of sweeps %v", err, points, sweeps)
	}
}
