package results

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// Series names a kind of score. Only scores of one series may be ranked together.
type Series struct {
	Engine   string `json:"engine"`
	Target   string `json:"target"`
	Handoff  string `json:"handoff"`
	Workload string `json:"workload"`
}

func (s Series) String() string {
	return fmt.Sprintf("%s (%s, %s, %s)", s.Target, s.Engine, s.Handoff, s.Workload)
}

// Compare orders series by engine, target, handoff and workload.
func (s Series) Compare(other Series) int {
	return cmp.Or(
		cmp.Compare(s.Engine, other.Engine), cmp.Compare(s.Target, other.Target),
		cmp.Compare(s.Handoff, other.Handoff), cmp.Compare(s.Workload, other.Workload))
}

// Score is a measurement together with its place in a record.
type Score struct {
	*Measurement
	Record *Record
	Series Series
	Mode   string
}

// Scores lists the record's measurements by target, singlecore before multicore.
func (r *Record) Scores() []Score {
	var scores []Score
	for _, target := range slices.Sorted(maps.Keys(r.Targets)) {
		for _, mode := range slices.Backward(slices.Sorted(maps.Keys(r.Targets[target]))) {
			if m := r.Targets[target][mode]; m != nil {
				scores = append(scores, Score{m, r, Series{r.Config.Engine, target, m.Handoff, m.Workload}, mode})
			}
		}
	}
	return scores
}

// Tuning names which of AFL++'s tuning scripts were in effect, as its table does.
func (c Config) Tuning() string {
	switch {
	case c.AFLPersistentConfig && c.AFLSystemConfig:
		return "both"
	case c.AFLPersistentConfig:
		return "persistent"
	case c.AFLSystemConfig:
		return "system"
	}
	return "none"
}

// ExecsPerDollar converts a rate at the record's price. It reports false where there is no price.
func (c Config) ExecsPerDollar(execsPerSec float64) (float64, bool) {
	if c.PriceUSDPerHour == nil || *c.PriceUSDPerHour <= 0 {
		return 0, false
	}
	return execsPerSec * 3600 / *c.PriceUSDPerHour, true
}
