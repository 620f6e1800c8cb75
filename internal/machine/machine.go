// Package machine describes a computer from its /proc and /sys: what it is, how it
// is tuned, which CPUs to fuzz on, and what else is using them.
//
// Host describes the running system and Snapshot a copy of those folders. Both go
// through describe, which sees nothing but a file system. A fact that cannot be read
// is left unknown. Nothing here writes a file or keeps a name or a serial number.
package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Machine is all that is known about one computer.
type Machine struct {
	Hardware Hardware
	System   System
	// AFLSystemConfig and AFLPersistentConfig are true where AFL++'s script would
	// conclude that afl-system-config and afl-persistent-config have been run.
	AFLSystemConfig, AFLPersistentConfig bool
	// Placement lists the CPUs in the affinity mask, best first.
	Placement []int

	files       files
	cgroups     []string
	usableCores int
	// liveCPUInfoClock is true where /proc/cpuinfo gives a measured clock.
	liveCPUInfoClock bool
	emulated         bool
}

// Snapshot describes the machine whose proc and sys folders were copied into sysroot.
// It reads nothing outside sysroot, wherever the links in it point.
func Snapshot(sysroot string) (*Machine, error) {
	root, err := os.OpenRoot(sysroot)
	if err != nil {
		return nil, fmt.Errorf("cannot open the snapshot: %w", err)
	}
	m := describe(root.FS(), nil)
	m.files = files{}
	if m.Hardware.Threads == 0 {
		err = fmt.Errorf("%s is not a snapshot of a machine: neither proc/cpuinfo nor %s in it lists a CPU", sysroot, cpuDir)
	}
	if err = errors.Join(err, root.Close()); err != nil {
		return nil, err
	}
	return m, nil
}

// describe reads a machine from its root folder. The affinity mask is read there too if it is nil.
func describe(root fs.FS, affinity []int) *Machine {
	f := files{root}
	info := parseCPUInfo(f.text("proc/cpuinfo"))
	status := parseFields(f.text("proc/self/status"))
	cpus := readCPUs(f, info, affinity)
	if affinity == nil {
		affinity, _ = ParseCPUList(status["cpus_allowed_list"])
	}

	m := &Machine{files: f, cgroups: findCgroups(f), liveCPUInfoClock: info.hasFlag("aperfmperf")}
	hardware := &m.Hardware
	hardware.Threads = len(cpus)
	hardware.Hypervisor = known(hypervisor(f, info))
	hardware.InstanceType = known(instanceType(f))
	hardware.MemoryBytes = known(memoryBytes(f))
	hardware.NUMANodes = known(len(f.numbered("sys/devices/system/node", "node")))
	hardware.MaxMHz = known(highestMHz(f, info, cpus))

	kinds := classify(f, info, cpus, hardware.Hypervisor != nil)
	hardware.CPUModel = modelName(f, info, kinds)
	hardware.Cores = known(countDistinct(cpus, func(c cpu) string { return c.core }))
	hardware.Sockets = known(countDistinct(cpus, func(c cpu) string { return c.socket }))
	if hardware.Sockets != nil && info.isArm() && packagesAreClusters(f, hardware, kinds) {
		hardware.Sockets = new(1)
	}
	if hardware.Cores != nil {
		for _, kind := range kinds {
			hardware.CoreKinds = append(hardware.CoreKinds, kind.summary())
		}
	}

	m.readSystem(cpus, status)
	m.Placement, m.usableCores = place(kinds, affinity)
	hardware.UsableCPUs = new(m.DefaultFuzzers())
	return m
}

// DefaultFuzzers is how many CPUs this process can keep busy: those in its affinity
// mask, or its cgroup quota rounded down if that is less, and at least 1.
func (m *Machine) DefaultFuzzers() int {
	count := len(m.Placement)
	if quota := m.System.CPUQuota; quota != nil && *quota < float64(count) {
		count = int(*quota)
	}
	return max(count, 1)
}

// UsableCores is how many of the default fuzzers get a physical core to themselves.
func (m *Machine) UsableCores() int { return max(min(m.usableCores, m.DefaultFuzzers()), 1) }

// Emulated reports whether this program's instructions are being translated, as by qemu-user.
func (m *Machine) Emulated() bool { return m.emulated }

// known turns the zero value, which stands for unknown while reading, into nil.
func known[T comparable](value T) *T {
	var unknown T
	if value == unknown {
		return nil
	}
	return &value
}
