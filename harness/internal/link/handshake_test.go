package link

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"
)

func words(values ...uint32) (data []byte) {
	for _, value := range values {
		data = binary.NativeEndian.AppendUint32(data, value)
	}
	return data
}

func greet(server []byte) (o offer, answer []byte, unread int, err error) {
	var written bytes.Buffer
	reader := bytes.NewReader(server)
	o, err = handshake(struct {
		io.Reader
		io.Writer
	}{reader, &written})
	return o, written.Bytes(), reader.Len(), err
}

var handshakes = map[string]struct {
	server, answer []byte
	offer          offer
	problem        string
}{
	"no options":        {server: words(0), offer: offer{65536, false}},
	"map size alone":    {server: words(0xc0000001 | 99<<1), offer: offer{100, false}},
	"shared input":      {server: words(0xc101ffff), answer: words(0x81000001), offer: offer{65536, true}},
	"old dictionary":    {server: words(0xd000007f, 4, 0x03616263), answer: words(0x90000001), offer: offer{64, false}},
	"2.65c":             {server: words(0xcf00007f), offer: offer{64, false}},
	"new":               {server: words(0x41464c01, 0x3, 1000, 0x41464c01), answer: words(0xbeb9b3fe), offer: offer{1000, true}},
	"new, unknown bits": {server: words(0x41464c01, 0x24000819, 8, 4, 0, 0x41464c01), answer: words(0xbeb9b3fe), offer: offer{8, false}},
	"old error":         {server: words(0xf800008f | 1<<8), problem: "too large"},
	"new error":         {server: words(0xeffe0004), problem: "USEMMAP"},
	"later version":     {server: words(0x41464c02), problem: "version 2"},
	"out of step":       {server: words(0x41464c01, 0x1, 64, 7), problem: "nonsense"},
	"huge map":          {server: words(0x41464c01, 0x1, 1<<30, 0x41464c01), problem: "limit"},
	"huge dictionary":   {server: words(0x90000001, 1<<30), problem: "dictionary"},
	"text":              {server: []byte("hello"), problem: "nonsense"},
	"cut short":         {server: []byte{1}, problem: "EOF"},
}

func TestHandshakes(t *testing.T) {
	for name, c := range handshakes {
		o, answer, unread, err := greet(c.server)
		if c.problem != "" {
			if err == nil || !strings.Contains(err.Error(), c.problem) {
				t.Errorf("%s: got %v, want %q", name, err, c.problem)
			}
		} else if err != nil || o != c.offer || !bytes.Equal(answer, c.answer) || unread != 0 {
			t.Errorf("%s: %+v, answer %x, %d bytes unread, %v", name, o, answer, unread, err)
		}
	}
}

func FuzzHandshake(f *testing.F) {
	for _, c := range handshakes {
		f.Add(c.server)
	}
	f.Fuzz(func(t *testing.T, server []byte) {
		if o, answer, _, err := greet(server); err == nil && (o.mapSize < 1 || o.mapSize > maxMapSize) || len(answer) > 4 {
			t.Errorf("accepted %+v and answered %x", o, answer)
		}
	})
}
