package target_test

import (
	"encoding/json"
	"fmt"

	"execbench/target"
)

// This is the whole main function of a target. Serve never returns.
func ExampleServe() {
	target.Serve(func(data []byte) {
		var value any
		if json.Unmarshal(data, &value) != nil {
			return
		}
		target.Event("valid")
		if _, err := json.Marshal(value); err != nil {
			panic(err) // A crash: bench saves the input.
		}
	})
}

// Outside Serve an event does nothing, so code that marks events runs as usual in its own tests.
func ExampleEvent() {
	depth := func(data []byte) (deepest int) {
		open := 0
		for _, b := range data {
			switch b {
			case '[':
				open++
			case ']':
				open--
			}
			deepest = max(deepest, open)
		}
		if deepest > 2 {
			target.Event("deeply-nested")
		}
		return deepest
	}
	fmt.Println(depth([]byte("[[[1]], [2]]")))
	// Output: 3
}
