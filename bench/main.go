// Bench measures how fast a machine fuzzes, and stores, compares and reports the results.
// Run it with --help, or see the manual in docs/.
package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"execbench/harness"
)

func main() {
	harness.Init()
	os.Exit(run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run is the whole command. It returns the exit code.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRootCommand()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(stderr, "bench:", err)
	}
	return exitCode(err)
}
