package machine

import (
	"os"

	"golang.org/x/sys/unix"
)

// affinityMask lists the CPUs that this process may run on, or nil if the kernel will not say.
func affinityMask() []int {
	set := unix.NewCPUSet(maxCPUs)
	// By process id: the calling thread may have been pinned on its own.
	if unix.SchedGetaffinityDynamic(os.Getpid(), set) != nil {
		return nil
	}
	var ids []int
	for id := range maxCPUs {
		if set.IsSet(id) {
			ids = append(ids, id)
		}
	}
	return ids
}
