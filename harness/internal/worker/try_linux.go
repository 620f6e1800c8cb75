package worker

import (
	"time"

	"execbench/harness/internal/link"
)

// tryPatience is when to give up on a long list of seeds that all fail.
const tryPatience = 10 * time.Second

func (p *process) try(job *Try, seeds [][]byte) error {
	l, err := p.startLink(job.Link, seeds)
	if err != nil {
		return err
	}
	var ending Ending
	start := time.Now()
	for _, seed := range seeds {
		outcome := link.Void
		for outcome == link.Void {
			l.Lengths[0] = uint32(copy(l.Input(0), seed))
			clear(l.Map(0))
			_, outcome = l.Run(0, 1)
		}
		ending = Ending{
			Fault: map[link.Outcome]string{link.Crashed: Crash, link.Killed: Crash, link.Hung: Hang}[outcome],
			How:   l.Explain(outcome), Tried: ending.Tried + 1, Signature: l.Signature(0), Persistent: l.Persisted(),
		}
		if ending.Fault == "" || time.Since(start) > tryPatience {
			break
		}
	}
	ending.Output = l.Close()
	p.send(Message{Ending: ending})
	return nil
}
