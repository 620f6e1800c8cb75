// Package faults is the fault campaign: it builds bench, disturbs it in every way that
// docs/faults.md lists, and checks what is stored and what is left. It has tests only.
//
//	go test ./faults                        each fault once
//	go test ./faults -full -timeout 1h -v   each fault under every engine and handoff
//
// A trial is one fault under one setup. It runs in a copy of the test binary that is
// process 1 of new PID, mount and IPC namespaces. So whatever it finds there is bench's,
// and whatever it mounts or starts ends with it.
package faults
