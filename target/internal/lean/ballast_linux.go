package lean

import (
	"fmt"
	"os"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"execbench/internal/rawsys"
	"execbench/internal/shm"
)

// ballast is the memory that the server has no use for. Every fork would copy its page
// tables, which would halve the score and tie it to the size of the Go heap.
type ballast struct {
	regions  [128]region
	count    int
	pageSize uintptr
}

type region struct{ start, end uintptr }

func (r region) holds(address uintptr) bool { return r.start <= address && address < r.end }

// survey lists every mapping but the program's code and constants and the one that holds shared.
func survey(shared uintptr) (*ballast, error) {
	// The list has a mapping of its own, so that it outlives the heap.
	memory, err := unix.Mmap(-1, 0, shm.SizeOf[ballast](), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, err
	}
	b := shm.View[ballast](memory)
	text, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	type mapping struct {
		region
		permissions, inode string
	}
	var mappings []mapping
	var program string
	for line := range strings.Lines(string(text)) {
		var m mapping
		var offset, device string
		if _, err := fmt.Sscanf(line, "%x-%x %s %s %s %s", &m.start, &m.end, &m.permissions, &offset, &device, &m.inode); err != nil {
			return nil, fmt.Errorf("reading /proc/self/maps: %w", err)
		}
		if m.holds(reflect.ValueOf(rawsys.Exit).Pointer()) {
			program = m.inode
		}
		mappings = append(mappings, m)
	}
	b.pageSize = uintptr(os.Getpagesize())
	for i, m := range mappings {
		zeroedData := i > 0 && mappings[i-1].inode == program && mappings[i-1].end == m.start
		ofProgram, variables := m.inode == program || zeroedData, strings.Contains(m.permissions, "w")
		needed := m.holds(shared) || m.holds(rawsys.Address(b)) || ofProgram && (!variables || countsCoverage())
		if !needed && b.count < len(b.regions) {
			b.regions[b.count] = m.region
			b.count++
		}
	}
	return b, nil
}

// countsCoverage reports whether go build -cover has made all code write to variables.
func countsCoverage() bool {
	info, known := debug.ReadBuildInfo()
	return !known || slices.Contains(info.Settings, debug.BuildSetting{Key: "-cover", Value: "true"})
}

// shed drops the ballast, but for the stack up to the last byte of the caller's state.
//
//go:nosplit
//go:norace
func (b *ballast) shed(last uintptr) {
	const nosplitStackLimit = 1024
	var here byte
	low := (rawsys.Address(&here) - nosplitStackLimit) &^ (b.pageSize - 1)
	high := last | (b.pageSize - 1) + 1
	for i := range b.count {
		r := &b.regions[i]
		if r.start < low {
			rawsys.Unmap(r.start, min(r.end, low))
		}
		if r.end > high {
			rawsys.Unmap(max(r.start, high), r.end)
		}
	}
	rawsys.Unmap(rawsys.Address(b), rawsys.Address(&b.pageSize))
}
