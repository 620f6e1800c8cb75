package proc

import (
	"fmt"
	"os"
	"sync"
	"time"
)

// softirqThreads maps each CPU to the pid of its ksoftirqd.
var softirqThreads = sync.OnceValue(func() map[int]int {
	const kthreadd = 2
	threads := map[int]int{}
	for _, thread := range ReadTable()[kthreadd] {
		var cpu int
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", thread.PID))
		if _, err := fmt.Sscanf(string(name), "ksoftirqd/%d", &cpu); err == nil {
			threads[cpu] = thread.PID
		}
	}
	return threads
})

// SoftirqTimes returns the CPU time so far of each CPU's ksoftirqd. A PID namespace shows none.
func SoftirqTimes() map[int]time.Duration {
	times := map[int]time.Duration{}
	for cpu, pid := range softirqThreads() {
		times[cpu] = OwnCPUTime(pid)
	}
	return times
}
