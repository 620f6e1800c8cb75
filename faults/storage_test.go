//go:build linux

package faults

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// fillerFile takes up the room on the disk of results.
const fillerFile = workDir + "/filler"

func outputFaults() []fault {
	const kind = "closed stdout"
	brokenPipe := func(b *sandbox) {
		reader, writer, err := os.Pipe()
		must(b.T, errors.Join(err, reader.Close()))
		b.stdout = writer
	}
	return []fault{
		{kind: kind, variant: "descriptor", setups: plainSetups, run: func(b *sandbox) outcome {
			b.wrap("sh", "-c", `exec "$@" <&- >&- 2>&-`, "sh")
			return b.measure().verifyWhole()
		}},
		{kind: kind, variant: "pipe", setups: plainSetups, run: func(b *sandbox) outcome {
			brokenPipe(b)
			return b.measure().verifyWhole()
		}},
		{kind: kind, variant: "pipe for JSON", setups: plainSetups, run: func(b *sandbox) outcome {
			brokenPipe(b)
			r := b.measure("--json")
			if r.wantCode(1); b.storedRuns() != 1 {
				b.Error("the record is not saved")
			}
			return r.verify()
		}},
		{kind: kind, variant: "pipe and a full disk", setups: plainSetups, run: func(b *sandbox) outcome {
			brokenPipe(b)
			b.smallDisk()
			b.fill(fillerFile)
			return b.measure().verifyRescue("no space left")
		}},
	}
}

func diskFaults() []fault {
	return []fault{
		{kind: "full disk", variant: "with no results yet", setups: plainSetups, run: func(b *sandbox) outcome {
			b.smallDisk()
			b.fill(fillerFile)
			return b.measure().verifyRescue("no space left")
		}},
		{kind: "full disk", variant: "within the record", setups: plainSetups, run: tearRecord},
		{kind: "full disk", variant: "for the table", setups: plainSetups, run: starveTable},
		{kind: "full disk", variant: "for temporary files", run: func(b *sandbox) outcome {
			b.mountEmpty(tempDir, 0, "size=4k")
			b.fill(tempDir + "/filler")
			r := b.measure()
			must(b.T, os.Remove(tempDir+"/filler"))
			return r.verifyWholeOrRefusal("(?i)no space left")
		}},
		{kind: "read-only disk", variant: "from the start", setups: plainSetups, run: func(b *sandbox) outcome {
			b.mountEmpty(workDir, unix.MS_RDONLY, "")
			r := b.measure()
			if r.prepared() {
				b.Error("bench went on to measure")
			}
			return r.verifyRefusal(1, "read-only file system; use another --results")
		}},
		{kind: "read-only disk", variant: "during the run", setups: plainSetups, run: turnReadOnly},
		{kind: "8 processes append at once", setups: plainSetups, run: appendTogether},
		{kind: atChosenCall, variant: "rename", setups: setupsNamed("futex"), run: killWhileReplacing},
	}
}

func (b *sandbox) smallDisk() { b.mountEmpty(workDir, 0, "size=256k") }

func (b *sandbox) fill(path string) {
	if err := os.WriteFile(path, make([]byte, 1<<20), 0o666); !errors.Is(err, unix.ENOSPC) {
		b.Fatalf("filling the disk: %v", err)
	}
}

func (b *sandbox) read(path string) string {
	text, err := os.ReadFile(path)
	must(b.T, err)
	return string(text)
}

// verifyRescue checks that the record is in the output, whole enough to be merged later.
func (r *bench) verifyRescue(cause string) outcome {
	r.verify()
	r.wantCode(1)
	r.wantToSay("not saved.*" + cause)
	rescued, merged := privateDir+"/rescued.jsonl", privateDir+"/merged.jsonl"
	r.write(rescued, regexp.MustCompile(`(?m)^\{.*\n`).FindString(r.said()))
	r.stdout = nil
	if r.launch([]string{benchProgram, "merge", rescued, "--results", merged}).wait().wantCode(0); !strings.Contains(r.read(merged), "execs_per_sec") {
		r.Error("the record is lost")
	}
	return printed
}

// tearRecord leaves room for the start of a record, in the last page of the file.
func tearRecord(b *sandbox) outcome {
	b.smallDisk()
	b.measure().verifyWhole()
	records, table := b.read(resultsFile), b.read(tableFile)
	records = strings.TrimSuffix(records, "\n") + strings.Repeat(" ", os.Getpagesize()-len(records)-100) + "\n"
	b.write(resultsFile, records)
	b.fill(fillerFile)
	result := b.measure().verifyRescue("no space left")
	if b.read(resultsFile) != records || b.read(tableFile) != table {
		b.Error("the files have changed")
	}
	return result
}

// starveTable leaves room for the record alone.
func starveTable(b *sandbox) outcome {
	b.smallDisk()
	b.measure().verifyWhole()
	table := b.read(tableFile)
	b.fill(fillerFile)
	r := b.measure("--label", "second")
	r.wantCode(1)
	if r.wantToSay("the record is saved, but COMPARISON.md is not updated"); len(measurements()) != 2 || b.read(tableFile) != table {
		b.Errorf("%d records, and the table:\n%s", len(measurements()), b.read(tableFile))
	}
	return r.verify()
}

// holdLock keeps every bench from saving until release is called.
func (b *sandbox) holdLock() (release func()) {
	folder, err := os.Open(workDir)
	must(b.T, err)
	must(b.T, unix.Flock(int(folder.Fd()), unix.LOCK_EX))
	return func() { must(b.T, folder.Close()) }
}

func turnReadOnly(b *sandbox) outcome {
	b.smallDisk()
	release := b.holdLock()
	r := b.start()
	r.reach("a run", r.prepared)
	b.mount("", workDir, "", unix.MS_REMOUNT|unix.MS_RDONLY, "")
	release()
	return r.verifyRescue("read-only file system")
}

// appendTogether holds the lock until all have measured, so that they really do save at once.
func appendTogether(b *sandbox) outcome {
	release := b.holdLock()
	var all []*bench
	for i := range 8 {
		all = append(all, b.start("--label", fmt.Sprint("writer-", i)))
	}
	for _, r := range all {
		r.reach("its run's end", func() bool { return r.finishedRuns() == 1 })
	}
	release()
	for _, r := range all {
		r.wait()
	}
	var result outcome
	for i, r := range all {
		result = r.verifyWhole()
		label := fmt.Sprint("writer-", i)
		if records, rows := strings.Count(b.read(resultsFile), label), strings.Count(b.read(tableFile), label); records != 1 || rows != 1 {
			b.Errorf("%s has %d records and %d rows", label, records, rows)
		}
	}
	return result
}

// killWhileReplacing stretches the instant in which the new table has a temporary name.
func killWhileReplacing(b *sandbox) outcome {
	b.measure().verifyWhole()
	b.wrap("strace", "--daemonize=pgroup", "-f", "-o", os.DevNull, "-e", "trace=linkat", "-e", fmt.Sprint("inject=linkat:delay_exit=", time.Second.Microseconds()))
	r := b.start("--label", "second")
	r.await("a temporary name", func() bool {
		names, _ := filepath.Glob(workDir + "/.*")
		return len(names) > 0
	})
	_ = unix.Kill(-r.pid, unix.SIGKILL)
	r.wait().wantCode(128 + int(unix.SIGKILL))
	return r.verify()
}
