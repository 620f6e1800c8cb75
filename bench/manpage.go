//go:build manpage

package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

// The build tag keeps a Markdown renderer out of the binary that is shipped.
func init() { subcommands = append(subcommands, newManpageCommand) }

func newManpageCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manpage DIR",
		Short:  "Write a man page for each command",
		Hidden: true,
		Args:   usageArgs(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			root := cmd.Root()
			root.DisableAutoGenTag = true
			root.RemoveCommand(cmd)
			header := &doc.GenManHeader{Section: "1", Source: "execbench", Manual: "execbench manual"}
			return doc.GenManTree(root, header, args[0])
		},
	}
}
