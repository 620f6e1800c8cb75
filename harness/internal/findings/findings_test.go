package findings

import (
	"errors"
	"testing"
)

func TestAFolderKeepsOnePerCoverageUpToItsLimit(t *testing.T) {
	dir := t.TempDir()
	byFirstByte := func(f Finding) (uint64, bool) { return uint64(f.Input[0]), true }
	for _, step := range []struct {
		kind, input string
		saved       bool
		err         error
	}{
		{"crash", "a1", true, nil}, {"crash", "a1", false, nil}, {"crash", "a2", false, nil}, {"hang", "a2", true, nil},
		{"crash", "b1", true, nil}, {"crash", "c1", false, ErrFull},
	} {
		folder := Folder{Dir: dir, Limit: 2} // Each step is another machine's.
		path, err := folder.Add(Finding{step.kind, []byte(step.input)}, byFirstByte)
		if (path != "") != step.saved || !errors.Is(err, step.err) {
			t.Errorf("%+v: %q, %v", step, path, err)
		}
	}
}
