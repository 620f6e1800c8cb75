package main

import (
	"runtime/debug"
	"testing"
)

func TestBuildVersion(t *testing.T) {
	for stamped, want := range map[string]string{"": "devel", "(devel)": "devel", "v1.2.3+dirty": "v1.2.3+dirty"} {
		if got := buildVersion(&debug.BuildInfo{Main: debug.Module{Version: stamped}}); got != want {
			t.Errorf("stamped %q: got %q, want %q", stamped, got, want)
		}
	}
}
