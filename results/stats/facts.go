package stats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"execbench/internal/display"
	"execbench/results"
)

// machineKey is as much of a machine's identity as a record holds. The clock and the memory
// are left out, since one machine reports them differently from day to day.
type machineKey struct {
	model, instanceType string
	threads, usableCPUs int
}

func machineOf(r *results.Record) machineKey {
	h := r.Hardware
	key := machineKey{model: h.CPUModel, threads: h.Threads, usableCPUs: h.Threads}
	if h.InstanceType != nil {
		key.instanceType = *h.InstanceType
	}
	if h.UsableCPUs != nil {
		key.usableCPUs = *h.UsableCPUs
	}
	return key
}

func (m machineKey) String() string {
	text := m.model + ", " + display.Count(m.threads, "thread")
	if m.usableCPUs != m.threads {
		text += fmt.Sprintf(" (%d usable)", m.usableCPUs)
	}
	if m.instanceType != "" {
		text += ", " + m.instanceType
	}
	return text
}

// Difference is a fact about the machine, the system or the method that two sides do not share.
// A side lists each value that its records hold, and none where the fact is unknown.
type Difference struct {
	Fact string   `json:"fact"`
	A    []string `json:"a"`
	B    []string `json:"b"`
}

// facts maps a record's key, such as "system.kernel", to the values that some records give it.
type facts map[string]map[string]bool

func factsOf(records []*results.Record) facts {
	found := facts{}
	for _, r := range records {
		config := r.Config
		config.Label, config.Comment, config.Sweep = "", "", ""
		// Going through JSON takes in every fact of the format, under its published name.
		encoded, err := json.Marshal(map[string]any{"hardware": r.Hardware, "system": r.System, "config": config})
		decoder := json.NewDecoder(bytes.NewReader(encoded))
		decoder.UseNumber()
		var tree any
		if err == nil && decoder.Decode(&tree) == nil {
			found.add("", tree)
		}
	}
	return found
}

func (f facts) add(path string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, child := range value {
			f.add(strings.TrimPrefix(path+"."+key, "."), child)
		}
	case []any:
		for i, child := range value {
			f.add(fmt.Sprintf("%s[%d]", path, i), child)
		}
	default:
		if text := fmt.Sprint(value); text != "" {
			if f[path] == nil {
				f[path] = map[string]bool{}
			}
			f[path][text] = true
		}
	}
}

func (f facts) values(name string) []string {
	return append([]string{}, slices.Sorted(maps.Keys(f[name]))...)
}

// mixed names the facts on which the records disagree, but for those that wander by themselves.
func (f facts) mixed() []string {
	var names []string
	for name, values := range f {
		if len(values) > 1 && name != "hardware.cpu_fastest_core_mhz" && name != "hardware.memory_bytes" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func differences(a, b facts) []Difference {
	either := maps.Clone(a)
	maps.Copy(either, b)
	found := []Difference{}
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if !maps.Equal(a[name], b[name]) {
			found = append(found, Difference{name, a.values(name), b.values(name)})
		}
	}
	return found
}
