package proc

import (
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"execbench/internal/rawsys"
)

const adviceStart = "raise the limit on "

// limits lists what a process may run short of. A limit under its tight value is unusual enough to be suspected.
var limits = []struct {
	resource int
	tight    uint64
	errnos   []error
	what     string
}{
	{unix.RLIMIT_NOFILE, 256, []error{unix.EMFILE, unix.EBADF}, "open files (ulimit -n)"}, // AFL's pipes are 198 and 199.
	{unix.RLIMIT_NPROC, 1024, []error{unix.EAGAIN}, "processes (ulimit -u, or the cgroup's pids.max)"},
	{unix.RLIMIT_AS, 4 << 30, []error{unix.ENOMEM}, "memory (ulimit -v, or the cgroup's)"},
	{unix.RLIMIT_DATA, 1 << 30, nil, "data (ulimit -d)"},
	{unix.RLIMIT_FSIZE, 64 << 20, []error{unix.EFBIG}, "file size (ulimit -f)"},
}

// ExplainLimit adds the limit that is the usual cause of an error.
func ExplainLimit(err error) error {
	for _, limit := range limits {
		for _, errno := range limit.errnos {
			if errors.Is(err, errno) {
				return fmt.Errorf("%w; %s%s", err, adviceStart, limit.what)
			}
		}
	}
	return err
}

// SuspectLimits names the tight limits after the failure of another process, which seldom names one itself.
func SuspectLimits(err error) error {
	if strings.Contains(err.Error(), adviceStart) {
		return err
	}
	// A cgroup's limit on processes shows only in what the process said.
	refused := regexp.MustCompile(`failed to create new OS thread|esource temporarily unavailable`).MatchString(err.Error())
	var suspects []string
	for _, limit := range limits {
		var now unix.Rlimit
		if unix.Getrlimit(limit.resource, &now) == nil && now.Cur < limit.tight || refused && limit.resource == unix.RLIMIT_NPROC {
			suspects = append(suspects, limit.what)
		}
	}
	if suspects == nil {
		return err
	}
	return fmt.Errorf("%w\nIt may help to %s%s", err, adviceStart, strings.Join(suspects, " or "))
}

// ReserveThreads starts the threads that this process may need, before its workers can use
// up the limit on processes. The Go runtime keeps idle threads, and dies if it is refused one.
func ReserveThreads() error {
	const mostRunning, inSystemCalls = 8, 3
	if runtime.GOMAXPROCS(0) < 2 {
		runtime.GOMAXPROCS(2) // A fork that is held up keeps one, and Start needs another to free it.
	}
	count := min(runtime.GOMAXPROCS(0), mostRunning) + inSystemCalls
	// The runtime may start a few more on the way.
	if err := checkRoom(count + inSystemCalls); err != nil {
		return ExplainLimit(fmt.Errorf("cannot start threads: %w", err))
	}
	var holding, ended sync.WaitGroup
	holding.Add(count)
	for range count {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			holding.Done()
			holding.Wait()
		})
	}
	ended.Wait()
	return nil
}

// checkRoom asks the kernel, which alone knows every limit, for so many processes.
func checkRoom(count int) error {
	for range count {
		pid, errno := rawsys.ForkZombie()
		if errno != 0 {
			return errno
		}
		defer rawsys.Reap(pid)
	}
	return nil
}
