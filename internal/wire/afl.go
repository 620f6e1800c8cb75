// Package wire defines what a driver and a fork server say to each other: AFL++'s
// protocol, and the link that execbench's own targets add to it.
//
// Both use the same pipes. The driver writes a word to ask for a run; the server
// answers with the pid of the child, then with its wait status.
package wire

// AFL++'s descriptors, as the fork server sees them.
const (
	AFLControlFD = 198
	AFLStatusFD  = 199
)

// AFL++'s environment variables.
const (
	EnvMap        = "__AFL_SHM_ID"
	EnvInput      = "__AFL_SHM_FUZZ_ID"
	EnvPersistent = "__AFL_PERSISTENT"
	EnvDeferred   = "__AFL_DEFER_FORKSRV"
)

// Strings by which a driver recognises a target's file.
const (
	SignaturePersistent = "##SIG_AFL_PERSISTENT##"
	SignatureDeferred   = "##SIG_AFL_DEFER_FORKSRV##"
)

// MaxInput is the longest input, as in AFL++.
const MaxInput = 1 << 20

// InputHeader is the size of the length that precedes the input in AFL++'s segment.
const InputHeader = 4

// The handshake of AFL++ up to 4.10c, which every later afl-fuzz accepts too.
const (
	OldOptions     = 0x80000001
	OldError       = 0xf800008f
	OldMapSize     = 0x40000000
	OldMapSizeBits = 0x00fffffe
	OldDictionary  = 0x10000000
	OldSharedInput = 0x01000000
	// OldLegacyBits were all part of 2.65c's pattern for OldOptions.
	OldLegacyBits = 0x0f000000
)

// The handshake of AFL++ from 4.20c on.
const (
	NewHello       = 0x41464c00
	NewVersion     = 1
	NewError       = 0xeffe0000
	NewMapSize     = 0x1
	NewSharedInput = 0x2
	NewDictionary  = 0x800
)

// OldHello is the greeting of a server with a map of the given size.
func OldHello(mapSize int) uint32 {
	return OldOptions | OldMapSize | uint32(mapSize-1)<<1
}
