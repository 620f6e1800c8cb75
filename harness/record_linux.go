package harness

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"runtime"
	"slices"
	"strings"
	"time"

	"execbench/results"
)

func (s *Session) newRecord(start time.Time, all []*measurement) *results.Record {
	record := &results.Record{
		Schema: results.Schema, ID: newID(), Timestamp: start.UTC().Format(time.RFC3339),
		Hardware: s.host.Hardware, System: s.host.System, Targets: map[string]map[string]*results.Measurement{},
		Config: results.Config{
			AFLPersistentConfig: s.host.AFLPersistentConfig, AFLSystemConfig: s.host.AFLSystemConfig,
			Comment: s.plan.Comment, Label: s.plan.Label, Engine: s.plan.Engine, BenchVersion: s.plan.Version,
			PriceUSDPerHour: ifSet(s.plan.Price), DurationSeconds: ifSet(s.plan.Duration.Seconds()), Passes: ifSet(s.plan.Passes),
		},
	}
	record.Hardware.CPUModel = cmp.Or(s.plan.CPUName, record.Hardware.CPUModel)
	record.Hardware.MaxMHz = cmp.Or(ifSet(s.plan.MHz), record.Hardware.MaxMHz)
	config := &record.Config
	var compilers []string
	for _, m := range all {
		t := m.subject
		if record.Targets[t.name] == nil {
			record.Targets[t.name] = map[string]*results.Measurement{}
		}
		m.Handoff = t.handoff
		record.Targets[t.name][m.mode] = &m.Measurement
		config.TargetArch = cmp.Or(config.TargetArch, t.triple)
		if compiler := t.program.Compiler; compiler != "" && !slices.Contains(compilers, compiler) {
			compilers = append(compilers, compiler)
		}
	}
	config.Compiler = strings.Join(compilers, "; ")
	config.TargetArch = cmp.Or(config.TargetArch, architecture()+"-linux")
	if s.plan.Engine == results.EngineAFL {
		config.AFLVersion, config.AFLDeterministic, config.AFLSync = string(s.aflVersion), s.aflVersion.Deterministic(), "pipes"
		if slices.ContainsFunc(all, func(m *measurement) bool { return m.Handoff == results.HandoffFutex }) {
			config.AFLSync = "futex"
		}
	}
	return record
}

func ifSet[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func newID() string {
	var id [8]byte
	_, _ = rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

// architecture is named as in a compiler's target triple.
func architecture() string {
	return cmp.Or(map[string]string{"amd64": "x86_64", "arm64": "aarch64", "loong64": "loongarch64", "ppc64le": "powerpc64le"}[runtime.GOARCH], runtime.GOARCH)
}
