package export

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/perf/benchfmt"

	"execbench/internal/display"
	"execbench/results"
)

const rateUnit = "execs/s"

type benchfmtEncoder struct {
	out    io.Writer
	writer *benchfmt.Writer
}

func newBenchfmtEncoder(w io.Writer) encoder {
	fmt.Fprintf(w, "Unit %s better=higher\n", rateUnit)
	return benchfmtEncoder{w, benchfmt.NewWriter(w)}
}

func (e benchfmtEncoder) encode(score results.Score) error {
	// The series is in the name, so that benchstat never compares across series.
	name := fmt.Sprintf("Fuzz/engine=%s/target=%s/handoff=%s/workload=%s/mode=%s/fuzzers=%d",
		namePart(score.Series.Engine), namePart(score.Series.Target), namePart(score.Handoff),
		namePart(score.Workload), namePart(score.Mode), score.FuzzersUsed)
	result := benchfmt.Result{Name: benchfmt.Name(name), Config: benchfmtConfig(score)}
	write := func(execs int64, rate float64) error {
		result.Iters, result.Values = int(execs), []benchfmt.Value{{Value: rate, Unit: rateUnit}}
		return e.writer.Write(&result)
	}
	if len(score.Runs) == 0 {
		if err := write(score.ExecsTotal, score.ExecsPerSec); err != nil {
			return err
		}
	}
	for _, run := range score.Runs {
		if run.Seconds <= 0 {
			continue
		}
		if err := write(run.Execs, run.Rate()); err != nil {
			return err
		}
	}
	for _, warning := range score.Warnings {
		fmt.Fprintln(e.out, display.Line("# warning on the above, "+warning.Code+": "+warning.Message))
	}
	return nil
}

func (benchfmtEncoder) finish() error { return nil }

// benchfmtConfig holds just what must not be pooled, since benchstat starts a new table for each configuration.
func benchfmtConfig(score results.Score) []benchfmt.Config {
	disturbances := slices.DeleteFunc(slices.Clone(score.Warnings), func(w results.Warning) bool {
		return !(&results.Measurement{Warnings: []results.Warning{w}}).Disturbed()
	})
	record := score.Record
	var config []benchfmt.Config
	for _, pair := range [][2]string{
		{"cpu", record.Hardware.CPUModel},
		{"threads", strconv.Itoa(record.Hardware.Threads)},
		{"instance", optional(record.Hardware.InstanceType, text).text},
		{"tuning", record.Config.Tuning()},
		{"label", record.Config.Label},
		{"disturbed", warningCodes(disturbances)},
	} {
		if value := strings.TrimSpace(display.Line(pair[1])); value != "" {
			config = append(config, benchfmt.Config{Key: pair[0], Value: []byte(value), File: true})
		}
	}
	return config
}

// namePart replaces what would end a benchmark's name or one of its parts.
func namePart(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '/' || unicode.IsSpace(r) || unicode.IsControl(r) {
			return '_'
		}
		return r
	}, s)
}
