package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
)

const defaultResultsFile = "benchmark-results.jsonl"

// subcommands is filled by the file of each command.
var subcommands []func() *cobra.Command

func newRootCommand() *cobra.Command {
	root := newMeasureCommand()
	root.Version = version()
	root.SilenceErrors = true
	root.SilenceUsage = true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return usageErrorf("%w", err) })
	for _, newCommand := range subcommands {
		root.AddCommand(newCommand())
	}
	return root
}

// printJSON writes a value as one line.
func printJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
