package report

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"execbench/internal/testenv"
	"execbench/results"
)

// tab is a page in Chromium that notes its requests and all that reaches its console.
type tab struct {
	testing.TB
	ctx context.Context

	mu                 sync.Mutex
	requests, messages []string
}

func newTab(t testing.TB) *tab {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stopTimer := context.WithTimeout(context.Background(), 5*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		stopTimer()
	})
	b := &tab{TB: t, ctx: ctx}
	check(t, chromedp.Listen(ctx, b.note))
	return b
}

func (b *tab) note(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *network.EventRequestWillBeSent:
		b.requests = append(b.requests, event.Request.URL)
	case *log.EventEntryAdded:
		b.messages = append(b.messages, event.Entry.Text)
	case *runtime.EventExceptionThrown:
		b.messages = append(b.messages, fmt.Sprint(event.ExceptionDetails))
	case *runtime.EventConsoleAPICalled:
		b.messages = append(b.messages, fmt.Sprint("console.", event.Type))
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
	defer cancel()
	check(b, chromedp.Do(ctx, steps...))
}

// openReport loads a report from a file, as its reader does, and returns the file's address.
func (b *tab) openReport(records []*results.Record) string {
	file := must(os.Create(filepath.Join(b.TempDir(), "report.html")))(b)
	check(b, Write(file, records))
	check(b, file.Close())
	address := (&url.URL{Scheme: "file", Path: file.Name()}).String()
	b.do(chromedp.Navigate(address))
	return address
}

func evaluate[T any](b *tab, expression string) T {
	b.Helper()
	return must(chromedp.Run(b.ctx, chromedp.Evaluate[T](expression)))(b)
}

func (b *tab) text(selector string) string {
	b.Helper()
	return evaluate[string](b, fmt.Sprintf(
		`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join("; ")`, selector))
}

func (b *tab) want(selector, want string) {
	b.Helper()
	if got := b.text(selector); got != want {
		b.Errorf("%s shows %q, want %q", selector, got, want)
	}
}

func (b *tab) await(text string) {
	b.Helper()
	b.do(chromedp.PollFunction[chromedp.Void](`text => document.body.innerText.includes(text)`,
		chromedp.WithPollingArgs(text), chromedp.WithPollingMutation()))
}

// checkLooks views the page on a desktop and a phone, in light and dark. Where
// EXECBENCH_SCREENSHOTS names a folder, it saves a picture of each there.
func (b *tab) checkLooks(name string) {
	b.Helper()
	for _, width := range []int64{1280, 360} {
		for scheme, background := range map[string]string{"light": "rgb(245, 246, 249)", "dark": "rgb(14, 17, 24)"} {
			b.do(chromedp.EmulateViewport(width, 800))
			must(chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			}))(b)
			if got := evaluate[string](b, `getComputedStyle(document.body).backgroundColor`); got != background {
				b.Errorf("%s: the %s background is %s", name, scheme, got)
			}
			if over := evaluate[int](b, `document.documentElement.scrollWidth - document.documentElement.clientWidth`); over > 0 {
				b.Errorf("%s: %d px too wide at %d px", name, over, width)
			}
			if folder := os.Getenv("EXECBENCH_SCREENSHOTS"); folder != "" {
				picture := must(chromedp.Run(b.ctx, chromedp.FullScreenshot(100)))(b)
				check(b, os.WriteFile(filepath.Join(folder, fmt.Sprintf("%s-%d-%s.png", name, width, scheme)), picture, 0o644))
			}
		}
	}
}

// checkQuiet fails if, since the last call, the console got a message, the page asked
// for anything outside its own address, or users' text became markup.
func (b *tab) checkQuiet(address string) {
	b.Helper()
	if evaluate[bool](b, `"broken" in window || document.images.length > 0 || document.scripts.length != 1`) {
		b.Error("text became markup")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.requests) == 0 {
		b.Error("not even the page's own request was seen")
	}
	for _, request := range b.requests {
		if !strings.HasPrefix(request, address) && !strings.HasPrefix(request, "data:") {
			b.Errorf("the page asked for %s", request)
		}
	}
	for _, message := range b.messages {
		b.Errorf("console: %s", message)
	}
	b.requests, b.messages = nil, nil
}
