package program

import "testing"

func TestExitCodesThatStandForACrash(t *testing.T) {
	t.Setenv("AFL_CRASH_EXITCODE", "")
	const stack = "panic: bug\n\ngoroutine 1 [running]:"
	for _, c := range []struct {
		program Program
		code    int
		output  string
		crash   bool
	}{
		{Program{Compiler: "go1.26"}, 2, stack, true},
		{Program{Compiler: "go1.26"}, 2, "flag provided but not defined", false},
		{Program{Script: true}, 134, "", true},
		{Program{Script: true}, 6, "", false},
		{Program{LibFuzzer: true}, 77, "", true},
		{Program{Sanitized: true}, 23, "", true},
		{Program{}, 77, "", false},
		{Program{}, 134, "", false},
	} {
		if got := c.program.ExitIsCrash(c.code, c.output); got != c.crash {
			t.Errorf("%+v: %v", c, got)
		}
	}
}
