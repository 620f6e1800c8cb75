// Gotarget fails in four ways, each on exactly one mutation of the seed "seed".
package main

import (
	"time"

	"execbench/target"
)

func main() {
	target.Serve(func(data []byte) {
		target.Event("any")
		input := string(data)
		if len(data) > 0 && data[0]&1 == 1 {
			target.Event("odd")
		}
		clear(data) // A finding must still be the input as it was given.
		switch input {
		case "\x00eed":
			panic("first bug")
		case "s\x00ed":
			_ = data[len(data)+1]
		case "se\x00d":
			go panic("in a goroutine")
			time.Sleep(time.Minute)
		case "see\x00":
			time.Sleep(time.Minute)
		}
	})
}
