// Package target turns a Go function into a fuzzing target.
//
//	func main() {
//		target.Serve(func(data []byte) {
//			if json.Valid(data) {
//				target.Event("valid")
//			}
//		})
//	}
//
// The built program works with bench --target and bench replay, and under afl-fuzz.
// Run by itself, it calls the function on each file that it is given, or on stdin.
package target

import (
	"fmt"
	"io"
	"os"
)

// Serve calls fn for each input and never returns.
//
// A panic is a crash. After one, the program is started afresh, so whatever main does
// before Serve is done again. fn must not keep data after it returns.
func Serve(fn func(data []byte)) {
	if err := serve(fn); err != nil {
		fmt.Fprintln(os.Stderr, "target:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// runAlone calls fn on the files in the arguments, or on stdin.
func runAlone(fn func([]byte)) error {
	if len(os.Args) < 2 {
		data, err := io.ReadAll(os.Stdin)
		if err == nil {
			fn(data)
		}
		return err
	}
	for _, path := range os.Args[1:] {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		fn(data)
	}
	return nil
}
