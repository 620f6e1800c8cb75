package afl

import (
	"math"
	"strings"
	"testing"
	"time"
)

const stats = "run_time          : 10\nexecs_done        : 500000\nexecs_per_sec     : 49995.00\nunique_crashes    : 2\n" +
	"afl_version       : ++4.04c\ncommand_line      : afl-fuzz -i a:b\n"

func TestParseStats(t *testing.T) {
	want := Stats{Execs: 500000, RunTime: 10, ExecsPerSec: 49995, Crashes: 2, Version: "++4.04c"}
	if got, err := ParseStats(stats); err != nil || got != want {
		t.Errorf("%+v, %v", got, err)
	}
	for _, broken := range []string{"", strings.Replace(stats, "49995.00", "inf", 1), strings.Replace(stats, "500000", "-5", 1), stats[:40]} {
		if got, err := ParseStats(broken); err == nil {
			t.Errorf("%q gave %+v", broken, got)
		}
	}
}

func FuzzParseStats(f *testing.F) {
	f.Add(stats)
	f.Add("# relative_time, total_execs\n1, 5\n2, 7")
	f.Fuzz(func(t *testing.T, text string) {
		ExecsSoFar(text)
		if s, err := ParseStats(text); err == nil && (s.Execs < 0 || !(s.ExecsPerSec > 0) || math.IsInf(s.ExecsPerSec, 0)) {
			t.Errorf("accepted %+v", s)
		}
	})
}

func TestExecsSoFarIgnoresAnUnfinishedLine(t *testing.T) {
	if execs, ok := ExecsSoFar("# relative_time, total_execs, edges\n5, 900, 3\n10, 1"); !ok || execs != 900 {
		t.Errorf("%d, %v", execs, ok)
	}
}

func TestWhatAVersionDoes(t *testing.T) {
	for version, want := range map[Version]string{"++4.04c": "classic", "++4.09a": "classic", "++4.10c": "reworked", "++5.01c": "reworked"} {
		if version.Deterministic() != want || version.HasFutex() != (version == "++5.01c") {
			t.Errorf("%s: %s, futex %v", version, version.Deterministic(), version.HasFutex())
		}
	}
}

func TestAnInstanceHasTheScriptsFlags(t *testing.T) {
	got := strings.Join(Instance{Number: 1, CPU: 6, Seeds: "in", Output: "out", Duration: 10 * time.Second, Target: []string{"t"}}.Args(), " ")
	if want := "-i in -o out -S 1 -s 123 -D -b 6 -V 10 -- t"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
