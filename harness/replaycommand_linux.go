package harness

import (
	"regexp"
	"strings"

	"execbench/harness/internal/afl"
)

// replayCommand is the shell command that replays a target's findings as they were found.
// Without the same arguments and sanitizers, they would pass.
func (o TargetOptions) replayCommand(target string) string {
	words := []string{"bench", "replay", "--target", target}
	if len(o.BuildFlags) > 0 && afl.IsSource(target) {
		words = append(words, "--build-flags", strings.Join(o.BuildFlags, " "))
	}
	if o.ExecTimeout > 0 {
		words = append(words, "--exec-timeout", o.ExecTimeout.String())
	}
	if o.Findings != "" {
		words = append(words, "--findings", o.Findings)
	}
	if len(o.TargetArgs) > 0 {
		words = append(append(words, "--"), o.TargetArgs...)
	}
	plain := regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	for i, word := range words {
		if !plain.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
