package replayreport

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"execbench/harness"
)

const (
	hostileName   = "</code></summary><img src=x> __bold__ [link](x) `code` ~~gone~~ &amp; ]]>"
	hostileReport = "</pre></details>\n\n# Heading\r\r<script>alert(1)</script>\n```\n]]>"
)

func TestJUnitReadsBack(t *testing.T) {
	report := Report{Target: hostileName, Inputs: []harness.Replayed{
		{Path: "good", Verdict: harness.Passed, Attempts: 1},
		{Path: hostileName, Verdict: harness.Crashed, Detail: "killed", Report: hostileReport, Attempts: 3, Failures: 1},
		{Path: "a\x01\xff\nb", Verdict: harness.Hung, Detail: "slow", Attempts: 3, Failures: 3},
		{Path: "pipe", Verdict: harness.Refused, Detail: "special"},
	}}
	var file bytes.Buffer
	if err := report.WriteJUnit(&file); err != nil {
		t.Fatal(err)
	}
	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err := xml.Unmarshal(file.Bytes(), &read); err != nil {
		t.Fatal(err)
	}
	const instant = "0.000"
	want := junitSuite{Name: hostileName, Tests: 4, Failures: 2, Errors: 1, Time: instant, Cases: []junitCase{
		{"good", hostileName, instant, nil, nil},
		{hostileName, hostileName, instant, &junitFault{"crash", "CRASH (flaky): killed (failed 1 of 3 attempts)", hostileReport}, nil},
		{"a\ufffd\ufffd\nb", hostileName, instant, &junitFault{"hang", "HANG: slow (failed 3 of 3 attempts)", ""}, nil},
		{"pipe", hostileName, instant, nil, &junitFault{"refused", "REFUSED: special", ""}},
	}}
	if diff := cmp.Diff(want, read.Suite); diff != "" {
		t.Error(diff)
	}
}

func markdown(t *testing.T, report Report) string {
	t.Helper()
	var text strings.Builder
	if err := report.WriteMarkdown(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// render returns the elements and the text of a summary as GitHub's flavour of Markdown shows it.
func render(t *testing.T, summary string) (elements []string, text string) {
	t.Helper()
	var page bytes.Buffer
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(summary), &page); err != nil {
		t.Fatal(err)
	}
	for decoder := xml.NewDecoder(&page); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return elements, text
		} else if err != nil {
			t.Fatalf("%v in\n%s", err, summary)
		}
		switch token := token.(type) {
		case xml.StartElement:
			elements = append(elements, token.Name.Local)
		case xml.CharData:
			text += string(token)
		}
	}
}

func TestNamesAndReportsStayTextInMarkdown(t *testing.T) {
	elements, text := render(t, markdown(t, Report{Target: hostileName, Inputs: []harness.Replayed{
		{Path: hostileName + "\n\n# Heading\xff", Verdict: harness.Crashed, Detail: hostileName, Report: hostileReport},
	}}))
	if want := []string{"h3", "code", "p", "details", "summary", "b", "code", "pre"}; !slices.Equal(elements, want) {
		t.Errorf("the elements are %v, want %v", elements, want)
	}
	if strings.Count(text, hostileName) != 3 || !strings.Contains(text, strings.ReplaceAll(hostileReport, "\r", "")) {
		t.Errorf("the text is %q", text)
	}
}

func TestTheSummaryStaysWithinGitHubsLimit(t *testing.T) {
	failure := harness.Replayed{Path: "input", Verdict: harness.Crashed, Report: strings.Repeat(`"`, 32<<10)}
	summary := markdown(t, Report{Inputs: slices.Repeat([]harness.Replayed{failure}, 1000)})
	if len(summary) > 1<<20 || !strings.Contains(summary, "1000 crashed") || !strings.Contains(summary, "The log has ") {
		t.Errorf("%d bytes, ending in %q", len(summary), summary[len(summary)-100:])
	}
}

func TestAChattyTargetsReportIsInTheSummary(t *testing.T) {
	chatter := strings.Repeat("chatter\n", 1500)
	for want, output := range map[string]string{
		"ERROR: AddressSanitizer": chatter + "==12==ERROR: AddressSanitizer\n" + chatter,
		"panic: bug":              chatter + "panic: bug\n" + chatter,
		"last words":              chatter + "last words",
	} {
		if summary := markdown(t, Report{Inputs: []harness.Replayed{{Verdict: harness.Crashed, Report: output}}}); !strings.Contains(summary, want) {
			t.Errorf("the summary lacks %q", want)
		}
	}
}
