package display

import (
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Number(1234567.8), "1,234,568"},
		{Number(-1234), "-1,234"},
		{Number(12), "12"},
		{Number(0.5), "0.50"},
		{Large(1.8e9), "1.8 billion"},
		{Large(999.9e6), "1 billion"},
		{Large(123.4e6), "123 million"},
		{Large(4e15), "4,000 trillion"},
		{Large(52000), "52,000"},
		{Count(1, "run"), "1 run"},
		{Count(1200, "run"), "1,200 runs"},
		{Line("a\x1b[31m\nb"), "a [31m b"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestTableAlignsNumbersAndKeepsTextOnOneLine(t *testing.T) {
	var out strings.Builder
	if err := Table(&out, []string{"name", "execs/s"}, [][]string{{"a\nb", "5"}, {"c", "1,000"}}); err != nil {
		t.Fatal(err)
	}
	if want := "│ a b  │       5 │"; !strings.Contains(out.String(), want) {
		t.Errorf("no row %q in\n%s", want, out.String())
	}
}
