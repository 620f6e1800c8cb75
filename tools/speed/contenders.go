//go:build linux

package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"execbench/internal/machine"
	"execbench/results"
	"execbench/target/builtin"
)

const sources = "./tools/speed/testdata/"

// contender is one way to run execs. build, if not nil, fails where a program is missing.
type contender struct {
	name    string
	build   func() error
	measure func() (float64, error)
}

// lab holds the programs under test.
type lab struct {
	dir, floor string
	seconds    int
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// contenders lists the two sides of each goal next to each other, as far as can be.
func (l *lab) contenders() []contender {
	floor := builder("cc", "-O2", l.floor, "-o", l.path("floor"))
	persistent := builder("afl-cc", "-O2", "-DPERSISTENT", sources+"trivial.c", "-o", l.path("persistent"))
	forking := builder("afl-cc", "-O2", "-DFORKING", sources+"trivial.c", "-o", l.path("forking"))
	serve := builder("go", "build", "-o", l.path("serve"), sources+"trivial")
	return []contender{
		{"futex with --keep", nil, l.bench("--keep", l.path("kept"), "--snapshot-interval", "500ms")},
		{"futex with --dashboard", nil, l.bench("--dashboard", "127.0.0.1:0")},
		{"floor futex, 2 CPUs", floor, l.floorRate("futex", 2)},
		{"futex, 2 fuzzers", nil, l.bench("--fuzzers", "2")},
		{"futex", nil, l.bench()},
		{"floor futex", floor, l.floorRate("futex", 1)},
		{"afl-cc persistent", persistent, l.bench("--target", l.path("persistent"))},
		{"afl-fuzz persistent", persistent, l.aflFuzz("persistent")},
		{"signal", nil, l.bench("--handoff", "signal")},
		{"floor signal", floor, l.floorRate("signal", 1)},
		{"batch", nil, l.bench("--handoff", "batch")},
		{"libFuzzer", builder("clang", "-O2", "-fsanitize=fuzzer", sources+"trivial.c", "-o", l.path("libfuzzer")), l.libFuzzer},
		{"floor fork", floor, l.floorRate("fork", 1)},
		{"test-instr", nil, l.bench("--target", "test-instr")},
		{"afl-fuzz fork", forking, l.aflFuzz("forking")},
		{"afl-cc fork", forking, l.bench("--target", l.path("forking"))},
		{"Serve futex", serve, l.bench("--target", l.path("serve"))},
		{"go test -fuzz", builder("go", "test", "-c", "-fuzz=Trivial", "-o", l.path("gofuzz"), sources+"trivial"), l.goFuzz},
		{"Serve batch", serve, l.bench("--target", l.path("serve"), "--handoff", "batch")},
	}
}

func builder(command ...string) func() error {
	return func() error {
		_, err := output([]string{"CGO_ENABLED=0"}, command...)
		return err
	}
}

func (l *lab) buildBench() error {
	return cmp.Or(builder("go", "build", "-o", l.path("bench"), "./bench")(), os.Mkdir(l.path("seeds"), 0o700),
		os.WriteFile(l.path("seeds/seed"), builtin.All()[0].Seeds()[0], 0o600))
}

func output(env []string, command ...string) (string, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), env...)
	text, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command[0], err, text)
	}
	return string(text), nil
}

// pinned runs a peer on the CPU that bench gives a fuzzer, counted from 0.
func pinned(fuzzer int, env []string, command ...string) (string, error) {
	cpus := machine.Host().Placement
	return output(env, slices.Concat([]string{"taskset", "-c", strconv.Itoa(cpus[fuzzer%len(cpus)])}, command)...)
}

// lastNumber returns the number that the pattern's group matches last.
func lastNumber(text, pattern string) (float64, error) {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if matches == nil {
		return 0, fmt.Errorf("nothing matches %s in:\n%s", pattern, text)
	}
	return strconv.ParseFloat(matches[len(matches)-1][1], 64)
}

func (l *lab) bench(flags ...string) func() (float64, error) {
	return func() (float64, error) {
		cmd := exec.Command(l.path("bench"), slices.Concat([]string{
			"--no-save", "--json", "--runs", "1", "--mode", "multicore", "--fuzzers", "1", "--duration", strconv.Itoa(l.seconds),
		}, flags)...)
		messages, writer := io.Pipe()
		cmd.Stderr = writer
		go watch(messages)
		line, err := cmd.Output()
		_ = writer.Close()
		var record results.Record
		if err = cmp.Or(err, json.Unmarshal(line, &record)); err != nil {
			return 0, err
		}
		return record.Scores()[0].ExecsPerSec, nil
	}
}

// watch passes on bench's warnings and errors, and loads its live page as often as a browser would.
func watch(messages io.Reader) {
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if strings.Contains(lines.Text(), "Warning") || strings.HasPrefix(lines.Text(), "bench:") {
			fmt.Fprintln(os.Stderr, lines.Text())
		}
		if _, url, found := strings.Cut(lines.Text(), "Live page: "); found {
			go poll(url + "next")
		}
	}
}

// poll asks as the page does; the server holds each request, which sets the pace.
func poll(url string) {
	for {
		response, err := http.Get(url)
		if err != nil {
			return
		}
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
}

// floorRate sums the rates of a copy on each of the first CPUs.
func (l *lab) floorRate(kind string, copies int) func() (float64, error) {
	return func() (total float64, err error) {
		rates, errs := make([]float64, copies), make([]error, copies)
		var running sync.WaitGroup
		for i := range copies {
			running.Go(func() {
				var text string
				if text, errs[i] = pinned(i, nil, l.path("floor"), kind, strconv.Itoa(l.seconds)); errs[i] == nil {
					rates[i], errs[i] = lastNumber(text, `(\d+)`)
				}
			})
		}
		running.Wait()
		for _, rate := range rates {
			total += rate
		}
		return total, cmp.Or(errs...)
	}
}

func (l *lab) aflFuzz(target string) func() (float64, error) {
	return func() (float64, error) {
		defer os.RemoveAll(l.path("out")) //nolint:errcheck // A temporary folder.
		env := []string{"AFL_NO_UI=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_DISABLE_TRIM=1", "AFL_FAST_CAL=1"}
		if _, err := pinned(0, env, "afl-fuzz", "-i", l.path("seeds"), "-o", l.path("out"), "-s", "123", "-D", "-V", strconv.Itoa(l.seconds), l.path(target)); err != nil {
			return 0, err
		}
		stats, err := os.ReadFile(l.path("out/default/fuzzer_stats"))
		if err != nil {
			return 0, err
		}
		return lastNumber(string(stats), `execs_per_sec\s*: ([\d.]+)`)
	}
}

// timed is for peers that give their rate over whole seconds only.
func timed(pattern string, command ...string) (float64, error) {
	start := time.Now()
	text, err := pinned(0, nil, command...)
	elapsed := time.Since(start)
	if err != nil {
		return 0, err
	}
	execs, err := lastNumber(text, pattern)
	return execs / elapsed.Seconds(), err
}

func (l *lab) libFuzzer() (float64, error) {
	return timed(`Done (\d+) runs`, l.path("libfuzzer"), "-max_len=64", "-max_total_time="+strconv.Itoa(l.seconds))
}

func (l *lab) goFuzz() (float64, error) {
	for {
		rate, err := timed(`execs: (\d+)`, l.path("gofuzz"), "-test.fuzz=Trivial", "-test.parallel=1",
			"-test.fuzzcachedir="+l.path("fuzzcache"), fmt.Sprintf("-test.fuzztime=%ds", l.seconds))
		// Now and then it takes its own deadline for a failure.
		if err == nil || !strings.Contains(err.Error(), "context deadline exceeded") {
			return rate, err
		}
	}
}
