package report

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"execbench/results"
)

func TestBrowserReport(t *testing.T) {
	b := newTab(t)
	show := func(name string, records []*results.Record) {
		address := b.openReport(records)
		b.checkLooks(name)
		b.checkQuiet(address)
	}

	show("one", []*results.Record{fixture("Test CPU", 8, around(1000))})
	wantText(t, b.text("main"), "1,000", "± 2.5% (95% CI, 3 runs)", "bench sweep", "No record has a price")

	show("hostile", hostileRecords())
	for _, section := range []string{"header", "#ranking", "#scaling", "#tuning", "#price", "#warnings", "#measurements"} {
		wantText(t, b.text(section), hostile)
	}

	show("afl", aflRecords(t))
	b.want("#matches", "20 of 434 shown")
	b.do(chromedp.Click(chromedp.CSS("button.more")))
	b.want("#matches", "434 of 434 shown")
}

func TestBrowserEnforcesThePolicy(t *testing.T) {
	b, d := newTab(t), listen(t, "0")
	b.openReport([]*results.Record{fixture("A", 1, around(100))})
	b.do(chromedp.Evaluate[chromedp.Void](`
		window.refused = [];
		addEventListener("securitypolicyviolation", e => refused.push(e.effectiveDirective));
		document.body.append(Object.assign(document.createElement("script"), {text: "window.broken = 1"}));
		fetch("`+d.URL()+`").catch(() => {});`),
		chromedp.PollFunction[chromedp.Void](`() => refused.sort().join() == "connect-src,script-src-elem"`))
}

func TestBrowserSortsAndFilters(t *testing.T) {
	b := newTab(t)
	address := b.openReport([]*results.Record{
		fixture("Beta", 10, around(900), priced(1)),
		fixture("Alpha", 9, around(2_000_000), warned(results.WarnContended)),
		fixture("Gamma", 2, around(10_000), priced(2)),
		fixture("Alpha", 2, around(5000), batched),
	})
	sortBy := func(column string) { b.do(chromedp.Click(chromedp.CSS("thead th:nth-child(" + column + ") button"))) }

	// The batch score, 5,000, stays in its own series whatever the order.
	b.want(".score", "2,000,000; 10,000; 900; 5,000")
	sortBy("2")
	b.want(".score", "900; 10,000; 2,000,000; 5,000")
	sortBy("1")
	b.want(".score", "2,000,000; 900; 10,000; 5,000")
	b.want(`[aria-sort="ascending"]`, "CPU")
	sortBy("5")
	b.want("td:nth-child(5)", "10; 9; 2; 2")
	sortBy("8")
	b.want("td:nth-child(8)", "18 million; 3.24 million; –; –")
	sortBy("8")
	b.want("td:nth-child(8)", "3.24 million; 18 million; –; –")

	b.do(chromedp.SendKeys(chromedp.CSS("#filter"), "ALPHA"))
	b.want(".score", "2,000,000; 5,000")
	b.do(chromedp.SendKeys(chromedp.CSS("#series"), "test"), chromedp.SetValue(chromedp.CSS("#series"), "1"))
	b.want(".score", "5,000")
	b.do(chromedp.SetValue(chromedp.CSS("#series"), ""), chromedp.SendKeys(chromedp.CSS("#filter"), " contended"))
	b.want("tr.disturbed .flag", "contended")
	b.want("#matches", "1 of 4 shown")
	b.checkQuiet(address)
}

func TestBrowserFollowsARun(t *testing.T) {
	b, d := newTab(t), listen(t, "0")
	b.do(chromedp.Navigate(d.URL()))
	b.want("h1", "Starting")

	p := steady(4, fillSweep(d))
	p.Done, p.Crashes, p.Events = 0.4, 7, map[string]int64{"rare": 3, "common": 1200}
	d.Update(p)
	d.AddFinding("crash", "0123abcd")
	b.await("0123abcd")
	wantText(t, b.text("header"), "Steady", "40%", "400,024", "Crashes\n7")
	wantText(t, b.text("#fuzzers"), "4 fuzzers: slowest 100,000, fastest 100,012")
	wantText(t, b.text(".verdict"), "16,000 execs/s")
	b.want("#events b", "1,200; 3")
	b.checkLooks("live")

	d.Update(Progress{Activity: hostile, Events: map[string]int64{hostile: 1}})
	d.AddFinding(hostile, hostile+strings.Repeat("W", 120))
	for _, record := range hostileRecords() {
		d.AddRecord(record)
	}
	b.await("200 execs/s")
	for _, part := range []string{"h1", "#events", "#findings", ".curve"} {
		wantText(t, b.text(part), hostile)
	}
	b.checkLooks("live-hostile")
	b.checkQuiet(d.URL())

	check(t, d.Close())
	b.await("The run has ended")
	b.want("#lost", "")
}

func TestBrowserNoticesALostRun(t *testing.T) {
	b, d := newTab(t), listen(t, "0")
	b.do(chromedp.Navigate(d.URL()))
	check(t, d.server.Close())
	b.await("bench no longer answers")
}

// BenchmarkOpenPage reports the CPU time that all of Chromium's processes spend on a second of a sweep.
func BenchmarkOpenPage(b *testing.B) {
	page, d := newTab(b), listen(b, "0")
	quarters := fillSweep(d)
	page.do(chromedp.EmulateViewport(1280, 900), chromedp.Navigate(d.URL()))
	runSecond := func() {
		for range 4 {
			time.Sleep(time.Second / 4)
			p := steady(16, quarters)
			p.Execs[0] += int64(quarters % 7 * 3000)
			p.Done = float64(quarters%400) / 400
			d.Update(p)
			quarters++
		}
	}
	cpuSeconds := func() (total float64) {
		for _, process := range must(chromedp.CallBrowser(page.ctx, systeminfo.GetProcessInfo, cdp.Empty{}))(b).ProcessInfo {
			total += process.CPUTime
		}
		return total
	}
	for range 10 { // Chromium is busy with its own start at first.
		runSecond()
	}
	before := cpuSeconds()
	for b.Loop() {
		runSecond()
	}
	b.ReportMetric(1000*(cpuSeconds()-before)/float64(b.N), "browser-cpu-ms/s")
}
