package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestTheDashboardFollowsASweep(t *testing.T) {
	bench := exec.Command("bench", "sweep", "-f", "1,2", "-t", "json-decode", "-r", "1", "--duration", "1s", "--no-save", "--dashboard", "0")
	bench.Dir = t.TempDir()
	stdout, err := bench.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := bench.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = bench.Process.Signal(os.Interrupt)
		_ = bench.Wait()
	}()
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	url, announced := strings.CutPrefix(strings.TrimSpace(line), "[*] Live page: ")
	if !announced || !strings.HasPrefix(url, "http://127.0.0.1:") {
		t.Fatalf("the first line is %q", line)
	}
	// The pages until bench ends and the server with it.
	var pages strings.Builder
	client := http.Client{Timeout: time.Minute}
	for response, err := client.Get(url); err == nil; response, err = client.Get(url) {
		_, _ = io.Copy(&pages, response.Body)
		_ = response.Body.Close()
		time.Sleep(100 * time.Millisecond)
	}
	for _, want := range []string{"multicore json-decode (2 fuzzers) run 1 of 1", "past-first-checks", "Latest results"} {
		if !strings.Contains(pages.String(), want) {
			t.Errorf("no page showed %q", want)
		}
	}
	if err := bench.Wait(); err != nil {
		t.Error(err)
	}
}

func TestATakenDashboardPortStopsBenchBeforeItMeasures(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close() //nolint:errcheck // It served nothing.
	bench := exec.Command("bench", "--no-save", "--dashboard", taken.Addr().String())
	output, _ := bench.CombinedOutput()
	if code := bench.ProcessState.ExitCode(); code != exitFailure || !strings.HasPrefix(string(output), "bench: cannot serve the dashboard") {
		t.Errorf("exit code %d: %s", code, output)
	}
}
