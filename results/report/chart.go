package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/aclements/go-moremath/scale"
)

// chart is a plot laid out in percentages of its frame, so that it stretches to any
// screen while its text and markers keep their size. Its colours come from the style sheet.
type chart struct {
	Title, XLabel  string
	XTicks, YTicks []tick
	Paths          []path
	Markers        []marker
	x, y           axis
}

type xy struct{ x, y float64 }

// percent is a position in a frame, from the left or from the top.
type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 2, 64) + "%" }

type tick struct {
	At    percent
	Label string
}

// path is an SVG path in a 100 by 100 box.
type path struct{ Class, Data string }

type marker struct {
	X, Y        percent
	Class, Hint string
}

type axis struct {
	scale.Linear
	ticks []float64
}

// rateAxis runs from zero to a little above top.
func rateAxis(top float64) axis {
	linear := scale.Linear{Max: max(1, top*1.1)}
	ticks, _ := linear.Ticks(scale.TickOptions{Max: 10})
	return axis{linear, ticks}
}

// countAxis runs from zero to just past top.
func countAxis(top float64) axis { return wholeAxis(0, top*1.03) }

// columnAxis has room for columns numbered 1 to n.
func columnAxis(n int) axis { return wholeAxis(0.4, float64(n)+0.6) }

func wholeAxis(low, high float64) axis {
	linear := scale.Linear{Min: low, Max: high}
	// Level 0 is a step of 1.
	ticks, _ := linear.Ticks(scale.TickOptions{Max: 9, MinLevel: 0, MaxLevel: 40})
	return axis{linear, ticks}
}

func newChart(title, xLabel string, x, y axis) *chart {
	c := &chart{Title: title, XLabel: xLabel, x: x, y: y}
	for _, at := range x.ticks {
		c.XTicks = append(c.XTicks, tick{percent(c.place(xy{x: at}).x), shortNumber(at)})
	}
	for _, at := range y.ticks {
		c.YTicks = append(c.YTicks, tick{percent(c.place(xy{y: at}).y), shortNumber(at)})
	}
	return c
}

func (c *chart) place(p xy) xy { return xy{100 * c.x.Map(p.x), 100 - 100*c.y.Map(p.y)} }

// addLines draws each list of points as a line of its own. A lone point shows as a dot.
func (c *chart) addLines(class string, lines ...[]xy) {
	var data strings.Builder
	for _, line := range lines {
		command := 'M'
		for _, p := range line {
			at := c.place(p)
			fmt.Fprintf(&data, "%c%.2f %.2f", command, at.x, at.y)
			command = 'L'
		}
		if len(line) == 1 {
			data.WriteString("h0")
		}
	}
	c.Paths = append(c.Paths, path{class, data.String()})
}

func (c *chart) addColumns(heights []float64) {
	const halfWidth = 0.36
	outlines := make([][]xy, len(heights))
	for i, height := range heights {
		left, right := float64(i+1)-halfWidth, float64(i+1)+halfWidth
		outlines[i] = []xy{{left, 0}, {left, height}, {right, height}, {right, 0}}
	}
	c.addLines("columns", outlines...)
}

func (c *chart) addMarker(class string, p xy, hint string) {
	at := c.place(p)
	c.Markers = append(c.Markers, marker{percent(at.x), percent(at.y), class, hint})
}

// shortNumber labels a tick: 500, 20k, 1.5M.
func shortNumber(x float64) string {
	suffixes := []string{"", "k", "M", "G", "T"}
	for len(suffixes) > 1 && math.Abs(x) >= 1000 {
		x, suffixes = x/1000, suffixes[1:]
	}
	return fmt.Sprintf("%.4g%s", x, suffixes[0])
}
