package report

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func listen(t testing.TB, addr string) *Dashboard {
	t.Helper()
	d := must(Listen(addr))(t)
	t.Cleanup(func() { check(t, d.Close()) })
	return d
}

func TestListenAddress(t *testing.T) {
	for addr, want := range map[string]string{
		"8080": "127.0.0.1:8080", ":8080": "127.0.0.1:8080", "0": "127.0.0.1:0",
		"0.0.0.0:80": "0.0.0.0:80", "[::1]:80": "[::1]:80", "localhost:80": "localhost:80",
		"": "", "localhost": "", "65536": "", ":-1": "", "http://localhost:80": "",
	} {
		if got, err := listenAddress(addr); got != want || (err == nil) != (want != "") {
			t.Errorf("listenAddress(%q) = %q, %v; want %q", addr, got, err, want)
		}
	}
}

func TestPortInUse(t *testing.T) {
	_, err := Listen(listen(t, "0").address.String())
	wantText(t, fmt.Sprint(err), "cannot serve the dashboard")
}

func TestDashboardIsReadOnlyAndLocal(t *testing.T) {
	d := listen(t, ":0")
	wantText(t, d.URL(), "http://127.0.0.1:")
	for _, c := range []struct {
		method, path, host string
		want               int
	}{
		{"GET", "", "", http.StatusOK},
		{"HEAD", "", "", http.StatusOK},
		{"GET", "", "localhost:9000", http.StatusOK}, // as through an SSH tunnel
		{"GET", "", "[::1]:9000", http.StatusOK},
		{"GET", "", "rebound.example", http.StatusForbidden},
		{"GET", "next", "localhost.example", http.StatusForbidden},
		{"POST", "", "", http.StatusMethodNotAllowed},
		{"DELETE", "next", "", http.StatusMethodNotAllowed},
		{"GET", "go.mod", "", http.StatusNotFound},
	} {
		request := must(http.NewRequest(c.method, d.URL()+c.path, nil))(t)
		request.Host = c.host
		response := must(http.DefaultClient.Do(request))(t)
		check(t, response.Body.Close())
		if response.StatusCode != c.want {
			t.Errorf("%+v: status %d", c, response.StatusCode)
		}
	}
}

func TestRatesStayWithinARun(t *testing.T) {
	var s liveState
	execs := make([]int64, 2)
	for _, step := range []struct {
		ms, first, second int64
		want              []float64
	}{
		{250, 1, 1, nil},
		{1000, 100, 200, []float64{100, 200}},
		{1250, 900, 300, []float64{100, 200}},
		{3000, 1100, 400, []float64{500, 100}},
		{250, 5, 5, nil},
		{1000, 10, 20, []float64{10, 20}},
		{2000, 4, 8, []float64{2, 4}}, // a new run, seen late
	} {
		execs[0], execs[1] = step.first, step.second
		s.update(Progress{Execs: execs, Elapsed: time.Duration(step.ms) * time.Millisecond}, s.started)
		if !slices.Equal(s.rates, step.want) {
			t.Errorf("after %+v: rates %v", step, s.rates)
		}
	}
	if line := s.view(s.started).History.Paths[0].Data; strings.Count(line, "M") != 3 {
		t.Errorf("three runs are drawn as %s", line)
	}
	s.update(Progress{Elapsed: time.Minute, Done: math.NaN()}, s.started)
	if v := s.view(s.started); v.Fuzzers != nil || v.Tiles[0].Value != "–" || v.Percent != 0 {
		t.Errorf("unknown progress shows as %+v", v)
	}
}

// steady is the progress, after so many quarter seconds, of fuzzers that never slow down.
func steady(fuzzers, quarters int) Progress {
	p := Progress{Activity: "Steady", Elapsed: time.Duration(quarters) * time.Second / 4}
	for i := range fuzzers {
		p.Execs = append(p.Execs, int64(quarters*(25_000+i)))
	}
	return p
}

func TestHistoryIsBounded(t *testing.T) {
	var s liveState
	const hours = 6
	record := fixture("A", 1, around(100))
	for i := range hours * 3600 * 4 {
		p := steady(1, i)
		s.update(p, s.started.Add(p.Elapsed))
		if i < 2000 {
			s.addFinding(finding{"crash", fmt.Sprint(i)})
			s.addRecord(record)
		}
	}
	v := s.view(s.started)
	if len(s.samples) > maxSamples || len(s.records) != maxRecords || v.FindingsLeftOut != 2000-maxFindings || v.Findings[0].Name != "1999" {
		t.Errorf("kept %d samples, %d records and findings %v", len(s.samples), len(s.records), v.Findings)
	}
	if first, last := s.samples[0], s.samples[len(s.samples)-1]; first.at != time.Second || last.at < (hours*60-2)*time.Minute || last.rate != 100_000 {
		t.Errorf("the history runs from %+v to %+v", first, last)
	}
}

func BenchmarkUpdate(b *testing.B) {
	d := listen(b, "0")
	p := steady(192, 4)
	for b.Loop() {
		p.Elapsed += time.Second / 4
		d.Update(p)
	}
}

func BenchmarkServePage(b *testing.B) {
	d := listen(b, "0")
	fillSweep(d)
	for b.Loop() {
		response := must(http.Get(d.URL()))(b)
		must(io.Copy(io.Discard, response.Body))(b)
		check(b, response.Body.Close())
	}
}

// fillSweep gives a dashboard the 16 points of a whole sweep and a long history.
func fillSweep(d *Dashboard) (quarters int) {
	for fuzzers := range 16 {
		d.AddRecord(fixture("A", fuzzers+1, around(int64(1000*fuzzers+1000))))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state.started = time.Now().Add(-300 * time.Second)
	for ; quarters < 4*300; quarters++ {
		p := steady(16, quarters)
		d.state.update(p, d.state.started.Add(p.Elapsed))
	}
	return quarters
}
