package worker

import (
	"os"
	"runtime"
	"testing"
	"time"

	"execbench/harness/internal/link"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/program"
	"execbench/internal/uniform"
	"execbench/internal/wire"
	"execbench/target/builtin"
)

func TestMain(m *testing.M) {
	if target, ok := builtin.Lookup(os.Args[len(os.Args)-1]); ok {
		if target.Serve() != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

var loops = []struct {
	name, target string
	sync         wire.Sync
	slots        int
}{
	{"futex", "test-instr-persist-shmem", wire.SyncFutex, 1},
	{"signal", "test-instr-persist-shmem", wire.SyncStop, 1},
	{"batch", "test-instr-persist-shmem", wire.SyncFutex, wire.MaxSlots},
	{"fork", "test-instr", wire.SyncExit, 1},
	{"json", "json-decode", wire.SyncFutex, 1},
}

// startLoop returns a function that runs one round of a fuzzer in this process.
func startLoop(tb testing.TB, name string, sync wire.Sync, slots int) func() {
	runtime.LockOSThread()
	proc.Adopt()
	target, _ := builtin.Lookup(name)
	job := &Fuzz{Uniform: target.Uniform, Infallible: true, Link: link.Config{
		Program: program.Program{Path: proc.Self, Args: proc.SelfArgs(name), Native: true},
		Env:     []string{"GLIBC_TUNABLES=glibc.pthread.rseq=0"},
		Sync:    sync, Slots: slots, MapSize: map[bool]int{true: uniform.MapSize, false: wire.GoMapSize}[target.Uniform],
		Timeout: time.Minute, Patience: time.Minute,
	}}
	l, err := link.Start(job.Link, 256, func(err error) { panic(err) })
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { l.Close() })
	f := newFuzzer(job, l, target.Seeds(), &Board{Phase: Measuring}, nil)
	return func() {
		if _, err := f.round(Measuring); err != nil {
			tb.Fatal(err)
		}
	}
}

func TestTheLoopAllocatesNothing(t *testing.T) {
	for _, loop := range loops {
		t.Run(loop.name, func(t *testing.T) {
			if allocations := testing.AllocsPerRun(500, startLoop(t, loop.target, loop.sync, loop.slots)); allocations != 0 {
				t.Errorf("%v allocations in a round", allocations)
			}
		})
	}
}

// BenchmarkRound is for profiling the driving side. Run it under taskset, on one CPU.
func BenchmarkRound(b *testing.B) {
	for _, loop := range loops {
		b.Run(loop.name, func(b *testing.B) {
			round := startLoop(b, loop.target, loop.sync, loop.slots)
			b.ReportAllocs()
			for b.Loop() {
				round()
			}
		})
	}
}
