package curate_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"execbench/internal/testenv"
	"execbench/results/internal/fixture"
	"execbench/results/table"
)

type repository struct {
	*testing.T
	dir, results string
}

func (r repository) git(args ...string) error {
	git := exec.Command(testenv.Program(r, "git"), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	git.Dir, git.Env = r.dir, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := git.CombinedOutput(); err != nil {
		return fmt.Errorf("git %s: %w\n%s", args, err, out)
	}
	return nil
}

func (r repository) must(args ...string) {
	if err := r.git(args...); err != nil {
		r.Fatal(err)
	}
}

func (r repository) commit(specs []spec) {
	save(r.T, r.results, specs...)
	r.must("add", "-A")
	r.must("commit", "--allow-empty", "-m", "results")
}

// branches commits base, then theirs on the branch "other" and ours on the branch that stays checked out.
func branches(t *testing.T, attributes string, base, ours, theirs []spec) repository {
	dir := t.TempDir()
	r := repository{t, dir, filepath.Join(dir, resultsName)}
	r.must("init", "--template=")
	fixture.WriteFile(t, filepath.Join(dir, ".gitattributes"), attributes)
	r.commit(base)
	r.must("checkout", "-b", "other")
	r.commit(theirs)
	r.must("checkout", "-")
	r.commit(ours)
	return r
}

// expectWhole checks that merge leaves all the records, and the table that they give afresh.
func (r repository) expectWhole(records int) {
	if merged := merge(r.T, r.results, r.results); merged.Records != records {
		r.Errorf("%d records, want %d", merged.Records, records)
	}
	fresh := filepath.Join(r.TempDir(), resultsName)
	merge(r.T, fresh, r.results)
	lines := func(path string) []string {
		all := slices.Sorted(strings.Lines(fixture.ReadFile(r, table.Path(path))))
		return slices.DeleteFunc(all, func(line string) bool { return line == "\n" })
	}
	if got := faults(r.T, r.results); got != "" || !slices.Equal(lines(r.results), lines(fresh)) {
		r.Errorf("after bench merge: %s\n%s", got, fixture.ReadFile(r, table.Path(r.results)))
	}
}

func TestTwoContributorsMergeWithGit(t *testing.T) {
	attributes := fixture.ReadFile(t, filepath.Join(testenv.Root(), ".gitattributes"))
	at := func(cpu, workload string) spec { return spec{CPU: cpu, Workload: workload, Single: 100, Multi: 800} }
	cases := map[string][3][]spec{
		"same table":       {{at("O", "1")}, {at("A", "1")}, {at("B", "1")}},
		"same row":         {{at("O", "1")}, {at("O", "1")}, {at("O", "1")}},
		"same new series":  {{at("O", "1")}, {at("A", "2")}, {at("B", "2")}},
		"other new series": {{at("O", "1")}, {at("A", "2")}, {at("B", "3")}},
		"one more series":  {{at("O", "1")}, {at("A", "2"), at("A", "3")}, {at("B", "2")}},
		"no files yet":     {nil, {at("A", "1")}, {at("B", "1")}},
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 6 {
		var sides [3][]spec
		for side := range sides {
			for range 1 + random.IntN(4) {
				s := at(fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(1+3*min(side, 1))))
				s.Multi += random.Int64N(500)
				sides[side] = append(sides[side], s)
			}
		}
		cases[fmt.Sprint("random ", i)] = sides
	}
	for name, c := range cases {
		records := len(slices.Concat(c[:]...))
		t.Run(name, func(t *testing.T) {
			r := branches(t, attributes, c[0], c[1], c[2])
			r.must("merge", "--no-edit", "other")
			if got := faults(t, r.results); got != "" {
				t.Errorf("after git merge: %s\n%s", got, fixture.ReadFile(t, table.Path(r.results)))
			}
			r.expectWhole(records)
		})
		for _, style := range []string{"merge", "diff3"} {
			t.Run(name+" with a conflict in style "+style, func(t *testing.T) {
				r := branches(t, "", c[0], c[1], c[2])
				if r.git("-c", "merge.conflictStyle="+style, "merge", "other") == nil || !strings.Contains(faults(t, r.results), "git conflict") {
					t.Fatal("no conflict is reported")
				}
				r.expectWhole(records)
			})
		}
	}
}
