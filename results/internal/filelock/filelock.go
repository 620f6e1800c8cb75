// Package filelock lets processes take turns at a results file and the table beside it.
// It leaves no lock file, and a lock ends with its process.
package filelock

import (
	"errors"
	"fmt"
	"time"
)

// patience is far above the time that merging 100,000 records takes.
const patience = 30 * time.Second

const retryEvery = 5 * time.Millisecond

var errBusy = errors.New("locked")

// Lock waits for the sole right to change path and the files beside it.
func Lock(path string) (unlock func(), err error) { return lockWithin(path, patience) }

func lockWithin(path string, limit time.Duration) (unlock func(), err error) {
	for deadline := time.Now().Add(limit); ; time.Sleep(retryEvery) {
		unlock, err = tryLock(path)
		if !errors.Is(err, errBusy) {
			return unlock, err
		}
		if time.Now().After(deadline) {
			return nil, fmt.Errorf("another process has kept %s or its folder locked for %v; is a bench suspended?", path, limit)
		}
	}
}
