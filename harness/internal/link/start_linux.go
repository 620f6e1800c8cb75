package link

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"execbench/harness/internal/proc"
	"execbench/harness/internal/stream"
	"execbench/internal/rawsys"
	"execbench/internal/shm"
	"execbench/internal/wire"
)

// aflMapRoom is the map that afl-fuzz offers. Untouched pages cost nothing.
const aflMapRoom = 8 << 20

// Start launches the fork server, for inputs of at most longest bytes, and greets it.
// The calling goroutine must be locked to its thread for good, as the server dies with that.
// If the server fails later, fail is called, perhaps from another goroutine, and must not return.
func Start(config Config, longest int, fail func(error)) (*Link, error) {
	return start(config, longest, aflMapRoom, fail)
}

func start(config Config, longest, mapRoom int, fail func(error)) (*Link, error) {
	l := &Link{config: config, mark: proc.NewMark(), fail: fail, crashCodes: config.Program.CrashCodes()}
	if err := l.launch(longest, mapRoom); err != nil {
		return nil, fmt.Errorf("cannot start the target: %w", proc.ExplainLimit(err))
	}
	offer, err := handshake(pipes{l, time.Now().Add(config.Patience)})
	if err != nil {
		return nil, l.explainGreeting(err)
	}
	switch {
	case config.Program.Native:
		l.viaFile = config.Sync == wire.SyncExit
	case offer.mapSize > mapRoom:
		l.Close()
		return start(config, longest, wire.Align(offer.mapSize), fail)
	default:
		l.MapSize, l.viaFile = wire.Align(offer.mapSize), !offer.sharedInput
	}
	go l.watch()
	return l, nil
}

func (l *Link) launch(longest, mapRoom int) error {
	var toServer, fromServer [2]int
	if err := errors.Join(syscall.Pipe2(toServer[:], syscall.O_CLOEXEC), syscall.Pipe2(fromServer[:], syscall.O_CLOEXEC)); err != nil {
		return err
	}
	defer rawsys.Close(toServer[0])
	defer rawsys.Close(fromServer[1])
	l.control, l.status = toServer[1], fromServer[0]

	files, err := l.standardFiles()
	if err != nil {
		return err
	}
	var env []string
	if l.config.Program.Native {
		if env, err = l.shareLink(longest); err != nil {
			return err
		}
		files = append(files, l.memory.Fd(), uintptr(toServer[0]), uintptr(fromServer[1]))
	} else {
		if env, err = l.shareSysV(mapRoom); err != nil {
			return err
		}
		const closed = ^uintptr(0)
		files = append(files, slices.Repeat([]uintptr{closed}, wire.AFLControlFD-len(files))...)
		files = append(files, uintptr(toServer[0]), uintptr(fromServer[1]))
	}
	l.server, err = proc.Start(l.config.Program.Path, l.config.Program.ArgsFor(l.config.InputFile), &syscall.ProcAttr{
		Env: append(env, l.config.Env...), Files: files,
		Sys: &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	if errors.Is(err, syscall.ENOENT) {
		return errors.New("its interpreter or dynamic loader is missing")
	}
	return err
}

// standardFiles returns the target's stdin, stdout and stderr.
func (l *Link) standardFiles() ([]uintptr, error) {
	null, err := syscall.Open(os.DevNull, syscall.O_RDWR|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	files := []uintptr{uintptr(null), uintptr(null), uintptr(null)}
	if l.config.Program.ReadsFile() {
		l.inputPath, err = syscall.BytePtrFromString(l.config.InputFile)
	} else if l.stdin, err = shm.NewFile("stdin"); err == nil {
		files[0], l.stdinFD = l.stdin.Fd(), int(l.stdin.Fd())
	}
	if err == nil && l.config.KeepStderr {
		if l.stderr, err = proc.NewTail(); err == nil {
			files[2] = l.stderr.Writer.Fd()
		}
	}
	return files, err
}

func (l *Link) shareLink(longest int) (env []string, err error) {
	header := wire.Header{Slots: uint32(l.config.Slots), Stride: uint32(wire.Align(longest + stream.Slack)), MapSize: uint32(l.config.MapSize)}
	var memory []byte
	if l.memory, memory, err = shm.Create("link", header.Size()); err != nil {
		return nil, err
	}
	*shm.View[wire.Header](memory) = header
	l.Link, err = wire.OpenLink(memory)
	l.futex, l.mayStop = l.config.Sync == wire.SyncFutex, l.config.Sync == wire.SyncStop
	return []string{wire.EnvLink + "=" + string(l.config.Sync)}, err
}

func (l *Link) shareSysV(mapRoom int) ([]string, error) {
	mapID, coverage, err := shm.CreateSysV(mapRoom)
	if err != nil {
		return nil, err
	}
	inputID, input, err := shm.CreateSysV(wire.InputHeader + wire.MaxInput + stream.Slack)
	if err != nil {
		return nil, err
	}
	l.Link = wire.Link{
		Header: &wire.Header{}, Maps: coverage,
		Lengths: shm.Slice[uint32](input[:wire.InputHeader]), Inputs: input[wire.InputHeader:], Stride: len(input) - wire.InputHeader,
	}
	l.mayStop = true
	env := []string{wire.EnvMap + "=" + strconv.Itoa(mapID), wire.EnvInput + "=" + strconv.Itoa(inputID), "AFL_MAP_SIZE=" + strconv.Itoa(mapRoom)}
	if l.config.Program.Persistent {
		env = append(env, wire.EnvPersistent+"=1")
	}
	if l.config.Program.Deferred {
		env = append(env, wire.EnvDeferred+"=1")
	}
	return env, nil
}

func (l *Link) explainGreeting(err error) error {
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		return l.closeWith(fmt.Errorf("the target did not finish the fork server's handshake within %v; AFL_FORKSRV_INIT_TMOUT sets the wait in ms", l.config.Patience))
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, unix.EPIPE):
		return l.closeWith(fmt.Errorf("the target %s at start-up, before its fork server's handshake", l.serverFate()))
	}
	return l.closeWith(fmt.Errorf("the target %w", err))
}

// pipes is the server's two pipes with a deadline for reading.
type pipes struct {
	link     *Link
	deadline time.Time
}

func (p pipes) Read(buffer []byte) (int, error) {
	const glance = 100 // ms
	for time.Now().Before(p.deadline) {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(p.link.status), Events: unix.POLLIN}}, glance); ready > 0 {
			if n := rawsys.Read(p.link.status, buffer); n > 0 {
				return n, nil
			}
			return 0, io.EOF
		}
		if p.link.pollServer() {
			return 0, io.EOF
		}
	}
	return 0, os.ErrDeadlineExceeded
}

func (p pipes) Write(data []byte) (int, error) {
	n, err := unix.Write(p.link.control, data)
	return max(n, 0), err
}
