//go:build !linux

package target

import "execbench/internal/wire"

func serve(fn func([]byte)) error {
	events.begin(make([]byte, wire.GoMapSize))
	return runAlone(fn)
}
