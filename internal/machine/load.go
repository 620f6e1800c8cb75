package machine

import (
	"cmp"
	"strings"
	"time"
)

// Tick is the resolution of Load's per-CPU counters: USER_HZ is 100 wherever Go runs on Linux.
const Tick = 10 * time.Millisecond

// Load holds counters that only grow. Subtract two readings to learn about the time between them.
type Load struct {
	// Idle includes waiting for I/O. Steal is what a hypervisor gave to others.
	// Both are by CPU, and nil if unreadable.
	Idle, Steal map[int]time.Duration
	// Throttled is how long the quotas of this process's cgroup and its ancestors held
	// their members back, summed over CPUs. It is nil where nothing counts that.
	Throttled *time.Duration
}

// ReadLoad reads the counters now.
func (m *Machine) ReadLoad() Load {
	load := parseProcStat(m.files.text("proc/stat"))
	load.Throttled = throttledTime(m.files, m.cgroups)
	return load
}

func parseProcStat(text string) Load {
	const idle, iowait, steal = 4, 5, 8
	load := Load{Idle: map[int]time.Duration{}, Steal: map[int]time.Duration{}}
	counting := false
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "cpu") {
			continue
		}
		fields := strings.Fields(line)
		id, ok := parseCPUID(fields[0][len("cpu"):])
		if !ok || len(fields) <= steal {
			continue
		}
		ticks := func(column int) time.Duration { return time.Duration(parseCount(fields[column])) * Tick }
		load.Idle[id], load.Steal[id] = ticks(idle)+ticks(iowait), ticks(steal)
		counting = counting || ticks(1) > 0 || load.Idle[id] > 0
	}
	// Sandboxes such as gVisor show zeros for ever, which would read as CPUs that are never idle.
	if !counting {
		return Load{}
	}
	return load
}

// CurrentMHz is the mean clock of the CPUs at this moment. It is nil unless each has a
// live reading: a virtual machine repeats its nominal clock whatever the real one does.
func (m *Machine) CurrentMHz(cpus []int) *float64 {
	if m.Hardware.Hypervisor != nil || m.emulated || len(cpus) == 0 {
		return nil
	}
	var info cpuInfo
	var sum float64
	for _, id := range cpus {
		dir := cpuFile(id, "cpufreq/")
		mhz := megahertz(m.files, dir+"cpuinfo_avg_freq")
		if mhz == 0 {
			mhz = cmp.Or(megahertz(m.files, dir+"scaling_cur_freq"), megahertz(m.files, dir+"cpuinfo_cur_freq"))
		}
		if mhz == 0 && m.liveCPUInfoClock {
			if info.cpus == nil {
				info = parseCPUInfo(m.files.text("proc/cpuinfo"))
			}
			mhz = info.mhz(id)
		}
		if mhz == 0 {
			return nil
		}
		sum += mhz
	}
	return new(sum / float64(len(cpus)))
}
