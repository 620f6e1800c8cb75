package link

import (
	"encoding/binary"
	"fmt"
	"io"

	"execbench/internal/wire"
)

const (
	// defaultMapSize holds for a server that announces none.
	defaultMapSize = 1 << 16
	maxMapSize     = 1 << 28
	maxDictionary  = 0xffffff
)

// offer is what a fork server says of itself.
type offer struct {
	mapSize     int
	sharedInput bool
}

// nonsenseError is a message that no version of the protocol has.
type nonsenseError string

func (e nonsenseError) Error() string { return "talks nonsense: " + string(e) }

func nonsense(format string, args ...any) error { return nonsenseError(fmt.Sprintf(format, args...)) }

// conversation reads and writes words until the first error.
type conversation struct {
	peer io.ReadWriter
	err  error
}

func (c *conversation) read() (word uint32) {
	if c.err == nil {
		c.err = binary.Read(c.peer, binary.NativeEndian, &word)
	}
	return word
}

func (c *conversation) write(word uint32) {
	if c.err == nil {
		c.err = binary.Write(c.peer, binary.NativeEndian, word)
	}
}

func (c *conversation) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// skipDictionary reads the server's tokens, which the deterministic stages do not use.
func (c *conversation) skipDictionary() {
	if size := c.read(); size > maxDictionary {
		c.fail(nonsense("a dictionary of %d bytes", size))
	} else if c.err == nil {
		_, c.err = io.CopyN(io.Discard, c.peer, int64(size))
	}
}

// handshake greets a fork server of either generation. An error reads on from "the target".
func handshake(peer io.ReadWriter) (offer, error) {
	c := &conversation{peer: peer}
	o := offer{mapSize: defaultMapSize}
	switch hello := c.read(); {
	case c.err != nil || hello == 0:
	case hello&^0xffff == wire.NewError:
		c.fail(serverError(hello & 0xffff))
	case hello&wire.OldError == wire.OldError:
		c.fail(serverError(hello >> 8 & 0xffff))
	case hello&^0xff == wire.NewHello:
		c.newHandshake(hello, &o)
	case hello&wire.OldOptions == wire.OldOptions:
		c.oldHandshake(hello, &o)
	default:
		c.fail(nonsense("its greeting %#08x is not a fork server's", hello))
	}
	if o.mapSize < 1 || o.mapSize > maxMapSize {
		c.fail(nonsense("a coverage map of %d bytes, where the limit is %d", o.mapSize, maxMapSize))
	}
	return o, c.err
}

func (c *conversation) oldHandshake(hello uint32, o *offer) {
	if hello&wire.OldLegacyBits == wire.OldLegacyBits {
		hello &^= wire.OldLegacyBits
	}
	if hello&wire.OldMapSize != 0 {
		o.mapSize = int(hello&wire.OldMapSizeBits>>1) + 1
	}
	o.sharedInput = hello&wire.OldSharedInput != 0
	// An answer that accepts nothing would be taken for a request to run.
	if accepted := hello & (wire.OldSharedInput | wire.OldDictionary); accepted != 0 {
		c.write(wire.OldOptions | accepted)
	}
	if hello&wire.OldDictionary != 0 {
		c.skipDictionary()
	}
}

func (c *conversation) newHandshake(hello uint32, o *offer) {
	if version := hello & 0xff; version != wire.NewVersion {
		c.fail(fmt.Errorf("speaks version %d of AFL++'s handshake; bench knows version %d", version, wire.NewVersion))
	}
	c.write(^hello)
	options := c.read()
	if options&^0xffff == wire.NewError {
		c.fail(serverError(options & 0xffff))
	}
	if options&wire.NewMapSize != 0 {
		o.mapSize = int(c.read())
	}
	o.sharedInput = options&wire.NewSharedInput != 0
	if options&wire.NewDictionary != 0 {
		c.skipDictionary()
	}
	// No other option has a payload; the repeated hello proves it.
	if closing := c.read(); closing != hello {
		c.fail(nonsense("its handshake ends with %#08x", closing))
	}
}

func serverError(code uint32) error {
	reason, known := map[uint32]string{
		1:  "its coverage map is too large for its handshake",
		2:  "its coverage map is at a fixed address that is taken; build it without AFL_LLVM_MAP_ADDR",
		4:  "it cannot open the shared memory; builds of AFL++ with USEMMAP are not supported",
		8:  "it cannot attach the shared memory",
		16: "it cannot map the shared memory",
		32: "it is an old cmplog build",
		64: "it is an old QEMU cmplog build",
	}[code]
	if !known {
		reason = fmt.Sprintf("error code %d", code)
	}
	return fmt.Errorf("refused to start: %s", reason)
}
