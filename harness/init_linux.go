package harness

import (
	"fmt"
	"os"

	"execbench/harness/internal/proc"
	"execbench/harness/internal/scratch"
	"execbench/harness/internal/worker"
	"execbench/target/builtin"
)

// targetRole is the first argument of a built-in target's process.
const targetRole = "__target"

// Init takes over, and never returns, if the harness has started this process.
func Init() {
	if len(os.Args) < 2 {
		return
	}
	switch os.Args[1] {
	case worker.Role:
		worker.Main()
	case scratch.Role:
		scratch.JanitorMain(os.Args[2:])
	case targetRole:
		if target, ok := builtin.Lookup(os.Args[len(os.Args)-1]); ok {
			proc.SetName("bench-target")
			if err := target.Serve(); err != nil {
				fmt.Fprintln(os.Stderr, err)
				os.Exit(1)
			}
			os.Exit(0)
		}
	}
}
