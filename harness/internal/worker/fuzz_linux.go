package worker

import (
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"execbench/harness/internal/coverage"
	"execbench/harness/internal/link"
	"execbench/harness/internal/proc"
	"execbench/harness/internal/stream"
	"execbench/internal/rawsys"
	"execbench/internal/shm"
	"execbench/internal/uniform"
	"execbench/internal/wire"
)

const (
	// longestBatch keeps a slow target's batches short against the window, whose last one is not counted.
	longestBatch = 2 * time.Millisecond
	// MaxFindings is the most inputs of one kind, crash or hang, that are kept for a target.
	MaxFindings = 100
	// maxCorpusBytes bounds the corpus that one fuzzer sends.
	maxCorpusBytes = 64 << 20
)

// fuzzer is the driving loop. It allocates nothing per exec, and reads no clock until the target first fails.
type fuzzer struct {
	*Fuzz
	link   *link.Link
	stream *stream.Stream
	board  *Board
	send   func(Message)
	// batch is how many inputs go into a round.
	batch int
	// Either oracle or tracker examines the maps.
	oracle  *coverage.Oracle
	tracker *coverage.Tracker

	// failed says that the target has crashed or hung, and restarting that the last round did.
	failed, restarting      bool
	findings                map[string]map[uint64]bool
	corpusSent, corpusBytes int
	spare                   []byte
}

func (p *process) fuzz(job *Fuzz, seeds [][]byte) error {
	memory, err := shm.Map(boardFD)
	if err != nil {
		return proc.ExplainLimit(err)
	}
	if job.Link.StopsChild() {
		proc.ForgoPreemption()
	}
	l, err := p.startLink(job.Link, seeds)
	if err != nil {
		return err
	}
	f := newFuzzer(job, l, seeds, shm.View[Board](memory), p.send)
	return f.runPhases()
}

func newFuzzer(job *Fuzz, l *link.Link, seeds [][]byte, board *Board, send func(Message)) *fuzzer {
	f := &fuzzer{
		Fuzz: job, link: l, stream: stream.New(seeds), board: board, send: send, batch: 1,
		tracker:  coverage.NewTracker(l.MapSize),
		findings: map[string]map[uint64]bool{Crash: {}, Hang: {}},
		spare:    make([]byte, stream.Longest(seeds)+stream.Slack),
	}
	if job.Uniform {
		f.oracle, f.batch = coverage.NewOracle(seeds), len(l.Lengths)
	}
	return f
}

func (f *fuzzer) runPhases() error {
	if _, err := f.round(Starting); err != nil {
		return err
	}
	f.endPhase(Starting)
	for f.inPhase(Warming) {
		start := time.Now()
		if _, err := f.round(Warming); err != nil {
			return err
		}
		if time.Since(start) < longestBatch/2 {
			f.batch = min(2*f.batch, len(f.link.Lengths))
		}
	}
	f.reset()
	f.endPhase(Holding)
	for passes := 0; f.inPhase(Measuring) && (f.Passes == 0 || passes < f.Passes); {
		endsPass, err := f.round(Measuring)
		if err != nil {
			return err
		}
		if endsPass {
			passes++
		}
	}
	f.board.Finished = proc.Now()
	f.link.Verify()
	if f.oracle != nil {
		f.board.Paths = f.oracle.Paths
	}
	f.send(Message{Edges: f.tracker.Edges()})
	return nil
}

func (f *fuzzer) inPhase(phase uint32) bool { return atomic.LoadUint32(&f.board.Phase) == phase }

// endPhase tells bench that this fuzzer is ready, and sleeps until all are.
func (f *fuzzer) endPhase(phase uint32) {
	f.send(Message{})
	for f.inPhase(phase) {
		rawsys.FutexWait(&f.board.Phase, phase)
	}
}

// reset forgets the warm-up, so that every window starts on the same input.
func (f *fuzzer) reset() {
	f.stream.Rewind()
	if f.oracle != nil {
		f.oracle.Reset()
	} else {
		f.tracker.Reset()
	}
	b := f.board
	b.Execs, b.Crashes, b.Hangs, b.Restarting = 0, 0, 0, 0
	clear(b.Events[:])
}

// round runs the next batch. What ends after the window has closed is not counted.
func (f *fuzzer) round(phase uint32) (endsPass bool, err error) {
	edits, endsPass := f.stream.Take(f.batch)
	for first := 0; first < len(edits); {
		var start time.Time
		if f.failed {
			start = time.Now()
		}
		next, outcome, err := f.deliver(edits, first)
		if err != nil {
			return false, err
		}
		faulty := outcome != link.Survived
		if faulty && f.Infallible {
			return false, errors.New("the target's child " + f.link.Explain(outcome))
		}
		if phase == Measuring && !f.inPhase(Measuring) {
			if outcome == link.Hung {
				f.board.HungSince = proc.Now() - f.Link.Timeout
			}
			return false, nil
		}
		if faulty || f.restarting {
			f.noteRestart(outcome, start)
		}
		if err := f.examine(edits, first, next, outcome); err != nil {
			return false, err
		}
		f.board.Execs += int64(next - first)
		first = next
	}
	return endsPass, nil
}

// deliver loads the slots from first on and runs them, again where the outcome is in doubt.
func (f *fuzzer) deliver(edits []stream.Edit, first int) (next int, outcome link.Outcome, err error) {
	l := f.link
	for killedAt := 0; ; {
		for slot := first; slot < len(edits); slot++ {
			l.Lengths[slot] = uint32(f.stream.Apply(edits[slot], l.Input(slot)))
		}
		clear(l.Maps[first*l.MapSize : len(edits)*l.MapSize])
		next, outcome = l.Run(first, len(edits))
		switch {
		case outcome == link.Void:
		case outcome == link.Killed && f.Infallible, outcome == link.Killed && killedAt == next:
			return next, link.Crashed, nil
		case killedAt != 0:
			return 0, 0, errors.New("the target's child was killed by SIGKILL, and not for its input: by another process, or for want of memory")
		case outcome == link.Killed:
			killedAt = next
		default:
			return next, outcome, nil
		}
	}
}

func (f *fuzzer) noteRestart(outcome link.Outcome, start time.Time) {
	if f.failed {
		f.board.Restarting += time.Since(start)
	} else if outcome == link.Hung {
		f.board.Restarting += f.Link.Timeout
	}
	f.failed, f.restarting = true, outcome != link.Survived && f.Link.Program.Persistent
}

// examine looks at the map of each input that has run.
func (f *fuzzer) examine(edits []stream.Edit, first, next int, outcome link.Outcome) error {
	l := f.link
	if f.oracle != nil {
		if f.SendCorpus && f.corpusSent < uniform.Paths {
			f.trackAll(edits, first, next)
		}
		return f.oracle.Check(l.Maps[first*l.MapSize : next*l.MapSize])
	}
	if outcome != link.Survived {
		next--
		f.noteFinding(edits[next], next, outcome)
	}
	f.trackAll(edits, first, next)
	return nil
}

func (f *fuzzer) trackAll(edits []stream.Edit, first, next int) {
	for slot := first; slot < next; slot++ {
		novel := f.tracker.Add(f.link.Map(slot))
		f.countEvents(slot, novel)
		if novel && f.SendCorpus && f.corpusBytes < maxCorpusBytes {
			f.corpusSent++
			f.corpusBytes += f.sendInput(Corpus, edits[slot])
		}
	}
}

func (f *fuzzer) countEvents(slot int, novel bool) {
	if f.Uniform || !f.Link.Program.Native {
		return
	}
	coverage.Tally(f.link.Map(slot)[:wire.PanicSite], f.board.Events[:])
	if novel {
		copy(f.board.EventNames[:], f.link.EventNames)
	}
}

func (f *fuzzer) noteFinding(edit stream.Edit, slot int, outcome link.Outcome) {
	kind, count := Crash, &f.board.Crashes
	if outcome == link.Hung {
		kind, count = Hang, &f.board.Hangs
		defer runtime.GC() // The collector is off, and the watchdog has read /proc.
	}
	*count++
	f.countEvents(slot, true)
	if seen, signature := f.findings[kind], f.link.Signature(slot); !seen[signature] && len(seen) < MaxFindings {
		seen[signature] = true
		f.sendInput(kind, edit)
	}
}

// sendInput makes the input afresh, since the target may have changed its own copy.
func (f *fuzzer) sendInput(kind string, edit stream.Edit) int {
	length := f.stream.Apply(edit, f.spare)
	f.send(Message{Kind: kind, Input: f.spare[:length]})
	return length
}
