package proc

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const stat = "42 (a) b (c) T 7 8 9 0 -1 4194304 1 2 3 4 5 6 30 12 20 0 1 0 500 0"

func TestANameCannotShiftTheFields(t *testing.T) {
	want := Info{PID: 42, Parent: 7, Group: 8, Stopped: true, Reaped: 420 * time.Millisecond, Started: 5 * time.Second}
	if got, ok := parseStat(42, []byte(stat)); !ok || got != want {
		t.Errorf("%+v", got)
	}
}

func FuzzParseStat(f *testing.F) {
	f.Add([]byte(stat))
	f.Fuzz(func(t *testing.T, text []byte) {
		if info, ok := parseStat(42, text); ok != (info.PID == 42) {
			t.Errorf("%+v, %v", info, ok)
		}
	})
}

const segments = `key shmid perms size cpid lpid nattch uid gid cuid cgid atime dtime ctime rss swap
0 1 600 64 42 0 0 0 0 0 0 0 0 1000 0 0
0 2 600 64 43 42 0 0 0 0 0 0 0 1000 0 0
0 3 600 64 42 0 0 0 0 0 0 0 0 900 0 0
`

func TestOnlyOurOwnNewSegmentsAreRemoved(t *testing.T) {
	if ids := (Mark{wall: time.Unix(1000, 0)}).segmentsOf([]int{42}, segments); !slices.Equal(ids, []int{1}) {
		t.Errorf("chose %v", ids)
	}
}

func FuzzSegments(f *testing.F) {
	f.Add(segments)
	f.Fuzz(func(t *testing.T, table string) {
		// Seven has the same last digit in every base that Sscan takes, but for binary.
		if ids := (Mark{}).segmentsOf([]int{7}, table); ids != nil && !strings.ContainsAny(table, "7bB") {
			t.Errorf("chose %v, which are a stranger's", ids)
		}
	})
}

func TestOnlyDescendantsMayBeSignalled(t *testing.T) {
	for _, pid := range []int{1, os.Getpid(), os.Getppid()} {
		if IsDescendant(pid) {
			t.Errorf("%d counts as a descendant", pid)
		}
	}
}

func TestATailKeepsTheEndAsPlainText(t *testing.T) {
	tail, err := NewTail()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := tail.Writer.WriteString(strings.Repeat("chatter\n", 100_000) + "\x1b[1;91mthe\a end\x1b[0m\n"); err != nil {
		t.Fatal(err)
	}
	text := tail.Text()
	if quoted := Quote("It said:", text); len(text) > tailSize || !strings.HasSuffix(quoted, "\n  | chatter\n  | the end") || len(quoted) > 200 {
		t.Errorf("kept %d bytes, quoted as %q", len(text), quoted)
	}
}

func TestAQuoteKeepsTheRuntimesReasonWithoutItsStacks(t *testing.T) {
	output := "fatal error: newosproc\n\nruntime stack:\n" + strings.Repeat("runtime.throw()\n", 20)
	if quoted := Quote("It said:", output); quoted != "\nIt said:\n  | fatal error: newosproc" {
		t.Errorf("quoted as %q", quoted)
	}
}
