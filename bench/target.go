package main

import (
	"strings"

	"github.com/spf13/cobra"

	"execbench/target/builtin"
)

func newTargetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "target [NAME]",
		Short: "Be a built-in target, for afl-fuzz to drive",
		Long: "Be the fork server of a built-in target, for afl-fuzz to drive. Without a driver, run the\ntarget once on stdin. NAME is one of " +
			strings.Join(builtin.Names(), ", ") + ".",
		Example:   `  afl-fuzz -i seeds -o out -- "$(command -v bench)" target test-instr-persist-shmem`,
		ValidArgs: builtin.Names(),
		Args:      usageArgs(cobra.MatchAll(cobra.MaximumNArgs(1), cobra.OnlyValidArgs)),
		RunE: func(_ *cobra.Command, args []string) error {
			target := builtin.All()[0]
			if len(args) > 0 {
				target, _ = builtin.Lookup(args[0])
			}
			return target.Serve()
		},
	}
}
