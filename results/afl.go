package results

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// adoptAFL gives a record of AFL++'s script what the script leaves unsaid.
func adoptAFL(record *Record) {
	record.Config.Engine = cmp.Or(record.Config.Engine, EngineAFL)
	for target, modes := range record.Targets {
		handoff := HandoffSignal
		if target == TargetFork {
			handoff = HandoffFork
		}
		for _, m := range modes {
			m.Handoff = cmp.Or(m.Handoff, handoff)
			m.Workload = cmp.Or(m.Workload, WorkloadAFLScript)
		}
	}
	if record.ID == "" {
		record.ID = contentID(record)
	}
}

// contentID hashes the values that the script writes, so that no reformatting changes it.
// Tables and users' scripts hold these ids: what is hashed must stay as it is.
func contentID(record *Record) string {
	const idBytes = 8
	c, h := record.Config, record.Hardware
	mhz := 0.0
	if h.MaxMHz != nil {
		mhz = *h.MaxMHz
	}
	text := fmt.Appendf(nil, "%s %+q %+q %+q %+q %+q %g %d",
		c.Tuning(), c.AFLVersion, c.Comment, c.Compiler, c.TargetArch, h.CPUModel, mhz, h.Threads)
	for _, s := range record.Scores() {
		text = fmt.Appendf(text, " %+q %+q %+q %g %d %d",
			s.Series.Target, s.Mode, s.Workload, s.ExecsPerSec, s.ExecsTotal, s.FuzzersUsed)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:idBytes])
}

// leafScores is a second look at a record in which a score read as 0. That may be true,
// or the key may be missing, or have the name that the script used until November 2023.
type leafScores struct {
	Targets map[string]map[string]struct {
		Rate     *float64 `json:"execs_per_sec"`
		Total    *float64 `json:"execs_total"`
		OldRate  *float64 `json:"afl_execs_per_sec"`
		OldTotal *float64 `json:"afl_execs_total"`
	} `json:"targets"`
}

func (l *leafScores) fill(m *Measurement, object []byte, target, mode string) error {
	if l.Targets == nil {
		if err := json.Unmarshal(object, l); err != nil {
			return describeJSONError(err)
		}
	}
	switch leaf := l.Targets[target][mode]; {
	case leaf.Rate != nil && leaf.Total != nil:
	case leaf.Rate != nil:
		return errors.New("execs_total is missing")
	case leaf.OldRate != nil && leaf.OldTotal != nil:
		m.ExecsPerSec, m.ExecsTotal, m.Workload = *leaf.OldRate, int64(*leaf.OldTotal), WorkloadAFLOneRound
	default:
		return errors.New("execs_per_sec is missing")
	}
	return nil
}
