package replayreport

import (
	"encoding/xml"
	"fmt"
	"io"
	"time"

	"execbench/harness"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	Time    string      `xml:"time,attr"`
	Failure *junitFault `xml:"failure"`
	Error   *junitFault `xml:"error"`
}

type junitFault struct {
	Type    string `xml:"type,attr"`
	Message string `xml:"message,attr"`
	Report  string `xml:",chardata"`
}

// WriteJUnit writes a test case for each input. A refused one is an error.
func (r *Report) WriteJUnit(w io.Writer) error {
	suite := junitSuite{Name: r.Target, Tests: len(r.Inputs)}
	var total time.Duration
	for _, input := range r.Inputs {
		total += input.Time
		c := junitCase{Name: input.Path, Class: r.Target, Time: fmt.Sprintf("%.3f", input.Time.Seconds())}
		fault := &junitFault{string(input.Verdict), Label(input) + ": " + Detail(input), input.Report}
		if input.Verdict == harness.Refused {
			c.Error = fault
			suite.Errors++
		} else if input.Verdict != harness.Passed {
			c.Failure = fault
			suite.Failures++
		}
		suite.Cases = append(suite.Cases, c)
	}
	suite.Time = fmt.Sprintf("%.3f", total.Seconds())
	text, err := xml.MarshalIndent(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}
