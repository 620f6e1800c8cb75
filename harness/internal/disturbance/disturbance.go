// Package disturbance works out how much of the fuzzers' CPUs went to something else.
//
// Over a window, a CPU's time goes to our fuzzers, to idling, or elsewhere. Idling is
// the target's own doing if the target can sleep; otherwise that time is lost too.
package disturbance

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"execbench/internal/machine"
	"execbench/results"
)

const (
	// The limits are shares of all the fuzzers' CPUs and of any one: on a large machine,
	// one busy loop is a small part of the whole.
	totalLimit  = 0.10
	singleLimit = 0.25
	// resolution is the error of the kernel's counters over one window.
	resolution = 25 * time.Millisecond
	// The kernel frees a forked child later, in ksoftirqd: 3 to 10% of a CPU, the more the smaller
	// the child. Past mostCleanUp it has other work. In a container it cannot be seen.
	mostCleanUp    = 0.15
	assumedCleanUp = 0.05
)

// MaySleep is the Window.OwnIdle of a target that may sleep for any time.
const MaySleep = time.Duration(math.MaxInt64)

// Reading holds the kernel's counters at one end of a window.
type Reading struct {
	machine.Load
	// Softirq is the CPU time of each CPU's ksoftirqd, where the target forks and that can be read.
	Softirq map[int]time.Duration
}

// Window is what was observed around one run.
type Window struct {
	Elapsed time.Duration
	// CPUs holds each fuzzer's CPU, and Given the CPU time that it had.
	CPUs  []int
	Given []time.Duration
	// Pool, unless nil, is the CPUs that the fuzzers shared because pinning was refused.
	Pool          []int
	Before, After Reading
	// Forks says that every exec takes a new process.
	Forks bool
	// OwnIdle is how much idling of a CPU the fuzzers can cause themselves.
	OwnIdle time.Duration
}

// cleanUp is the time that the kernel spent on a CPU for the fuzzers without charging it to them.
func (w Window) cleanUp(cpu int) time.Duration {
	if !w.Forks {
		return 0
	}
	after, visible := w.After.Softirq[cpu]
	if !visible {
		return time.Duration(assumedCleanUp * float64(w.Elapsed))
	}
	return min(after-w.Before.Softirq[cpu], time.Duration(mostCleanUp*float64(w.Elapsed)))
}

// Account sums the losses of a measurement's runs.
type Account struct {
	capacity, lost, noise  time.Duration
	steal, throttled, idle time.Duration
	elapsed                time.Duration
	runs                   int
	lostByCPU              map[int]time.Duration
}

// Add takes in a window and fills in what its run records of it.
func (a *Account) Add(w Window, run *results.Run) {
	for _, given := range w.Given {
		run.CPUSeconds = append(run.CPUSeconds, *seconds(given))
	}
	before := *a
	a.runs++
	a.elapsed += w.Elapsed
	var throttled time.Duration
	if w.Before.Throttled != nil && w.After.Throttled != nil {
		throttled = *w.After.Throttled - *w.Before.Throttled
		a.throttled += throttled
		run.ThrottledSeconds = seconds(throttled)
	}
	if w.After.Idle == nil && w.OwnIdle == MaySleep {
		return // Sleep cannot be told from loss.
	}
	if a.lostByCPU == nil {
		a.lostByCPU = map[int]time.Duration{}
	}
	if w.Pool != nil {
		a.addGroup(w, w.Pool, len(w.Given), sum(w.Given))
	} else {
		given := map[int]time.Duration{}
		for i, cpu := range w.CPUs {
			given[cpu] += w.Given[i]
		}
		for cpu, total := range given {
			a.lostByCPU[cpu] += a.addGroup(w, []int{cpu}, 1, total)
		}
	}
	capacity := a.capacity - before.capacity
	// A throttled CPU idles, so the target's sleep may have hidden this.
	a.lost = before.lost + min(max(a.lost-before.lost, throttled), capacity)
	share := math.Round(1e4*float64(a.lost-before.lost)/float64(capacity)) / 1e4
	run.LostShare = &share
	// Very many fuzzers on a CPU keep bench from reading their clocks in time, and these run on meanwhile.
	if crowded := time.Duration(len(w.Given))*w.Elapsed > capacity; crowded && sum(w.Given) > capacity+capacity/10+a.noise-before.noise {
		run.CPUSeconds, run.LostShare = nil, nil
	}
	if w.After.Steal != nil {
		run.StealSeconds = seconds(a.steal - before.steal)
	}
}

// addGroup accounts for fuzzers that shared some CPUs, and returns the time that they lost.
func (a *Account) addGroup(w Window, cpus []int, fuzzers int, given time.Duration) time.Duration {
	var idle, steal, cleanUp time.Duration
	for _, cpu := range cpus {
		cleanUp += w.cleanUp(cpu)
		idle += w.After.Idle[cpu] - w.Before.Idle[cpu]
		steal += w.After.Steal[cpu] - w.Before.Steal[cpu]
	}
	busy := time.Duration(min(fuzzers, len(cpus)))
	capacity, excused := busy*w.Elapsed, min(idle, w.OwnIdle)
	given += cleanUp * busy / time.Duration(len(cpus))
	// Some kernels count stolen time as the running process's own.
	lost := min(max(capacity-given-excused, steal*busy/time.Duration(len(cpus)), 0), capacity)
	a.capacity += capacity
	a.lost += lost
	a.noise += busy * resolution
	a.steal += steal
	if w.Pool == nil {
		a.idle += idle - excused
	}
	return lost
}

// Warning reports whether the runs so far lost too much, and to what.
func (a *Account) Warning() (results.Warning, bool) {
	worst := 0
	for i, cpu := range slices.Sorted(maps.Keys(a.lostByCPU)) {
		if i == 0 || a.lostByCPU[cpu] > a.lostByCPU[worst] {
			worst = cpu
		}
	}
	var loss string
	if share := float64(a.lost) / float64(a.capacity); share > totalLimit && a.lost > a.noise {
		loss = fmt.Sprintf("the fuzzers lost %.0f%% of their CPU time", 100*share)
	} else if share := float64(a.lostByCPU[worst]) / float64(a.elapsed); share > singleLimit && a.lostByCPU[worst] > time.Duration(a.runs)*resolution {
		loss = fmt.Sprintf("one CPU of the fuzzers lost %.0f%% of its time", 100*share)
	} else {
		return results.Warning{}, false
	}
	var cause string
	switch half := a.lost / 2; {
	case a.throttled >= half:
		cause = "to the cgroup's CPU quota; raise it or use fewer fuzzers"
	case a.steal >= half:
		cause = "to the hypervisor's other guests (steal time); try later or on a dedicated host"
	case a.idle >= half:
		cause = "to a pause, as when a process is stopped or frozen; measure again"
	case len(a.lostByCPU) == 0:
		cause = "to other processes; stop them and measure again"
	default:
		cause = fmt.Sprintf("to another process, most of all on CPU %d; stop it or choose other --cpus", worst)
	}
	return results.Warning{Code: results.WarnContended, Message: loss + ", probably " + cause}, true
}

func sum(times []time.Duration) (total time.Duration) {
	for _, t := range times {
		total += t
	}
	return total
}

func seconds(d time.Duration) *float64 { return new(float64(d.Round(time.Microsecond)) / 1e9) }
