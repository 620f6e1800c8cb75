package report

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"execbench/results"
)

// refreshInterval is how long the server holds a page's request for news. The page asks again
// at once, so a request is nearly always waiting when the run ends, and gets the final state.
// Each refresh costs a browser about 30 ms of CPU, which may come out of the fuzzers' share.
const refreshInterval = 2 * time.Second

// Dashboard serves a read-only page about a run in progress.
// Its methods may be called from several goroutines.
type Dashboard struct {
	server  *http.Server
	address *net.TCPAddr
	ended   chan struct{}
	close   func() error

	mu    sync.Mutex
	state liveState
}

// Listen starts serving on addr, which is HOST:PORT. Without a host, as in "8080" or ":8080",
// it listens on loopback. Port 0 takes any free port.
func Listen(addr string) (*Dashboard, error) {
	hostPort, err := listenAddress(addr)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", hostPort)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the dashboard: %w", err)
	}
	d := &Dashboard{address: listener.Addr().(*net.TCPAddr), ended: make(chan struct{})}
	d.state.started = time.Now()

	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) { d.render(w, "live") })
	routes.HandleFunc("GET /next", d.serveNext)
	d.server = &http.Server{
		Handler:        d.guard(routes),
		ReadTimeout:    5 * time.Second,
		WriteTimeout:   10 * time.Second,
		IdleTimeout:    30 * time.Second,
		MaxHeaderBytes: 64 << 10,
	}
	served := make(chan error, 1)
	go func() { served <- d.server.Serve(listener) }()
	d.close = sync.OnceValue(func() error { return d.shutDown(served) })
	return d, nil
}

func listenAddress(addr string) (string, error) {
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		host, port = "", addr
	}
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", fmt.Errorf("dashboard address %q is not PORT or HOST:PORT with a port from 0 to 65535", addr)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

// URL is where a browser on this machine finds the page.
func (d *Dashboard) URL() string {
	address := *d.address
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return (&url.URL{Scheme: "http", Host: address.String(), Path: "/"}).String()
}

// Update reports how the run stands. It copies what it keeps, so the caller may reuse p's slice and map.
func (d *Dashboard) Update(p Progress) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state.update(p, time.Now())
}

// AddRecord shows a finished result, or a point of a sweep. The record must not change afterwards.
func (d *Dashboard) AddRecord(record *results.Record) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state.addRecord(record)
}

// AddFinding lists a saved input. Kind is "crash" or "hang".
func (d *Dashboard) AddFinding(kind, name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.state.addFinding(finding{kind, name})
}

// Close tells open pages that the run has ended and stops serving. Further calls do nothing.
func (d *Dashboard) Close() error { return d.close() }

func (d *Dashboard) shutDown(served <-chan error) error {
	d.mu.Lock()
	d.state.ended = true
	d.mu.Unlock()
	close(d.ended)

	ctx, cancel := context.WithTimeout(context.Background(), 500*time.Millisecond)
	defer cancel()
	if d.server.Shutdown(ctx) != nil {
		// Browsers hold spare connections open, and those must not delay the command's exit.
		_ = d.server.Close()
	}
	if err := <-served; !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("the dashboard stopped early: %w", err)
	}
	return nil
}

// guard keeps other web sites from reading a loopback page through a name that they point at it.
func (d *Dashboard) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		if d.address.IP.IsLoopback() && !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "This dashboard answers only to "+d.URL(), http.StatusForbidden)
			return
		}
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		next.ServeHTTP(w, r)
	})
}

func (d *Dashboard) serveNext(w http.ResponseWriter, r *http.Request) {
	select {
	case <-time.After(refreshInterval):
	case <-d.ended:
	case <-r.Context().Done():
		return
	}
	d.render(w, "live-state")
}

func (d *Dashboard) render(w http.ResponseWriter, name string) {
	d.mu.Lock()
	view := d.state.view(time.Now())
	d.mu.Unlock()

	var page bytes.Buffer
	if err := templates().ExecuteTemplate(&page, name, view); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = page.WriteTo(w) // fails only where the browser has gone
}
