package endpoint

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"execbench/internal/rawsys"
	"execbench/internal/shm"
	"execbench/internal/wire"
)

// signatures is what drivers look for in a program's file. afl-fuzz wants the NULs.
const signatures = wire.EnvMap + "\x00" + wire.SignaturePersistent + "\x00" + wire.SignatureLink + "\x00"

// Endpoint is a connection to a driver. It is all plain values and shared memory,
// so a copy of it survives the loss of the Go heap.
type Endpoint struct {
	wire.Link
	// Native says that the driver speaks the link; otherwise it is afl-fuzz or its like.
	Native bool
	// Futex and Exits name the wire.Sync; with neither, the child stops itself.
	Futex, Exits bool
	// FromStdin says that the input is not in shared memory.
	FromStdin bool
	// CrashStatus, unless 0, is a wait status to report as an abort.
	CrashStatus     uint32
	control, status int
	// child is the pid of a stopped child, or 0.
	child int
}

// Open attaches the memory that a driver has named in the environment, if any.
// A target that is not persistent takes its input from stdin.
func Open(mapSize int, persistent bool) (Endpoint, error) {
	if sync := wire.Sync(os.Getenv(wire.EnvLink)); sync != "" {
		return openLink(sync)
	}
	e := Endpoint{control: wire.AFLControlFD, status: wire.AFLStatusFD, Exits: !persistent}
	e.Link = wire.Link{Header: &wire.Header{End: 1}, Maps: make([]byte, mapSize), MapSize: mapSize}
	// Cutting the name from the signatures is what keeps them in the binary.
	envMap, _, _ := strings.Cut(signatures, "\x00")
	coverage, err := attach(envMap, mapSize)
	if err != nil {
		return e, err
	}
	if coverage != nil {
		e.Maps = coverage
	}
	input, err := attach(wire.EnvInput, wire.InputHeader)
	if e.FromStdin = input == nil || !persistent; !e.FromStdin {
		e.Lengths, e.Inputs = shm.Slice[uint32](input[:wire.InputHeader]), input[wire.InputHeader:]
		e.Stride = len(e.Inputs)
	}
	return e, err
}

func openLink(sync wire.Sync) (Endpoint, error) {
	memory, err := shm.Map(wire.LinkMemoryFD)
	if err != nil {
		return Endpoint{}, fmt.Errorf("mapping the driver's memory: %w", err)
	}
	link, err := wire.OpenLink(memory)
	return Endpoint{
		Link: link, Native: true, control: wire.LinkControlFD, status: wire.LinkStatusFD,
		Futex: sync == wire.SyncFutex, Exits: sync == wire.SyncExit, FromStdin: sync == wire.SyncExit,
	}, err
}

func attach(variable string, least int) ([]byte, error) {
	text := os.Getenv(variable)
	if text == "" {
		return nil, nil
	}
	id, err := strconv.Atoi(text)
	if err != nil {
		return nil, fmt.Errorf("%s=%s is not a SysV segment; builds of AFL++ with USEMMAP are not supported", variable, text)
	}
	memory, err := shm.AttachSysV(id)
	if err == nil && len(memory) < least {
		return nil, fmt.Errorf("the segment in %s is smaller than %d bytes", variable, least)
	}
	return memory, err
}

// Driven reports whether a driver holds the other end of the pipes.
func (e *Endpoint) Driven() bool {
	var stat unix.Stat_t
	return unix.Fstat(e.status, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFIFO
}

// Greet does the handshake, and keeps the pipes from the programs that the server starts.
func (e *Endpoint) Greet() error {
	unix.CloseOnExec(e.control)
	unix.CloseOnExec(e.status)
	hello := wire.OldHello(e.MapSize)
	asksForInput := !e.Native && !e.FromStdin
	if asksForInput {
		hello |= wire.OldSharedInput
	}
	if !rawsys.WriteWord(e.status, hello) {
		return errors.New("the driver is gone")
	}
	if asksForInput {
		if answer, _ := rawsys.ReadWord(e.control); answer&wire.OldSharedInput == 0 {
			return errors.New("the driver declined shared-memory input")
		}
	}
	return nil
}
