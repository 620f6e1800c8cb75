package results

import "slices"

// Warning is a doubt about a measurement. It is stored with it and shown wherever it is.
type Warning struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

// Warning codes.
const (
	// WarnContended: over 10% of the fuzzers' CPU time went to something else.
	WarnContended = "contended"
	// WarnUnstable: the runs differ by over 15%.
	WarnUnstable = "unstable"
	// WarnDrift: the rate rose or fell steadily across the runs.
	WarnDrift = "drift"
	// WarnInterrupted: a signal or a fault ended the measurement before its last run.
	WarnInterrupted = "interrupted"
	// WarnUnpinned: the system refused to pin the fuzzers.
	WarnUnpinned = "unpinned"
	// WarnOversubscribed: there were more fuzzers than CPUs; the score still holds.
	WarnOversubscribed = "oversubscribed"
	// WarnInflated: afl-fuzz ran more instances than CPUs, so their summed rates are too high.
	WarnInflated = "inflated"
	// WarnRestarts: crashes and hangs took much of the time, or may have.
	WarnRestarts = "restarts"
	// WarnShort: the runs were too short for a steady rate.
	WarnShort = "short"
	// WarnEmulated: bench ran under an emulator, so the score is not the CPU's own.
	WarnEmulated = "emulated"
)

// HasWarning reports whether the measurement carries a warning with this code.
func (m *Measurement) HasWarning(code string) bool {
	return slices.ContainsFunc(m.Warnings, func(w Warning) bool { return w.Code == code })
}

// Disturbed reports whether the score describes something other than the machine's own speed.
func (m *Measurement) Disturbed() bool {
	return m.HasWarning(WarnContended) || m.HasWarning(WarnInflated) || m.HasWarning(WarnEmulated)
}
