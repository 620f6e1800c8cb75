// Package builtin holds the targets that bench carries in its own binary.
package builtin

import (
	"os"
	"runtime"
	"slices"

	"execbench/target"
	"execbench/target/internal/lean"
)

// AcceptedEvent is the event by which a decoder marks an input that got past its first checks.
const AcceptedEvent = "past-first-checks"

// Target is a built-in target.
type Target struct {
	Name string
	// Workload changes whenever a change to the target, its seeds or the stream would move scores.
	Workload string
	// Persistent says that one child runs many inputs.
	Persistent bool
	// Uniform says that the target is the tiny program whose paths are equally likely.
	Uniform bool
	// Seeds returns the inputs to mutate.
	Seeds func() [][]byte
	// fuzz is the function of a target that is not uniform.
	fuzz func([]byte)
}

// All lists the built-in targets, the default first.
func All() []Target {
	return []Target{
		{Name: "test-instr-persist-shmem", Workload: "uniform-1", Persistent: true, Uniform: true, Seeds: uniformSeeds},
		{Name: "test-instr", Workload: "uniform-1", Uniform: true, Seeds: uniformSeeds},
		{Name: "json-decode", Workload: "json-1-" + runtime.Version(), Persistent: true, Seeds: jsonSeeds, fuzz: decodeJSON},
		{Name: "png-decode", Workload: "png-1-" + runtime.Version(), Persistent: true, Seeds: pngSeeds, fuzz: decodePNG},
	}
}

// Lookup finds a built-in target by name.
func Lookup(name string) (Target, bool) {
	all := All()
	if i := slices.IndexFunc(all, func(t Target) bool { return t.Name == name }); i >= 0 {
		return all[i], true
	}
	return Target{}, false
}

// Names lists the names of the built-in targets.
func Names() []string {
	var names []string
	for _, t := range All() {
		names = append(names, t.Name)
	}
	return names
}

// Serve makes this process the target's fork server. Without a driver it runs the target once on stdin.
func (t Target) Serve() error {
	if !t.Uniform {
		os.Args = os.Args[:1] // They name the target, not files to run it on.
		target.Serve(t.fuzz)
	}
	return lean.Serve(t.Persistent)
}

func uniformSeeds() [][]byte {
	return [][]byte{[]byte("execbench seed: sixty-four bytes to flip, add to and overwrite.\n")}
}
