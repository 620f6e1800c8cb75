// Trivial is one function as a target for bench, and in its test for go test -fuzz.
package main

import "execbench/target"

var sink int

func trivial(data []byte) {
	if len(data) > 1 && data[0]&1 == 1 && data[1]&1 == 1 {
		sink++
	}
}

func main() { target.Serve(trivial) }
