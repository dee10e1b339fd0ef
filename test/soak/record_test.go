//go:build soak

package soak

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"evidence/internal/attempt"
	"evidence/internal/testkit"
)

func TestRecordTheCorpusSuiteUnderExec(t *testing.T) {
	u := testkit.NewUser(t)
	out := filepath.Join(u.Dir, "out")
	u.Dir = testkit.CorpusSuite(t)
	u.Env = append(u.Env, "TRACE=off", "OUT="+out)
	defer testkit.LockCorpusPorts(t)()
	t.Log(u.Expect(0, "exec", "--", "npx", "playwright", "test").Stderr)

	attempts := testkit.JSON[[]attempt.Summary](u, 0, "attempts")
	if len(attempts) != 12 {
		t.Fatalf("%d attempts are stored, want 12", len(attempts))
	}
	for _, summary := range attempts {
		r := testkit.JSON[attempt.Record](u, 0, "show", summary.ID)
		name := r.Test.FullName()
		if !r.Green() || len(r.Gaps) > 0 || len(r.Steps) == 0 {
			t.Errorf("%s: %s with %d steps, fired %q, gaps %q", name, r.Outcome, len(r.Steps), r.Fired(), r.Gaps)
		}
		for _, step := range r.Steps {
			if len(step.Names()) != len(r.Rules) {
				t.Errorf("%s: step %d has results of %q only", name, step.N, step.Names())
			}
		}
		for _, file := range []string{attempt.TraceName, attempt.ConsoleName, attempt.NetworkName, "final.png"} {
			if strings.Contains(u.Expect(0, "get", r.ID, file).Stdout, "made-up-pw-7731") {
				t.Errorf("%s: %s holds the wiki's password", name, file)
			}
		}
	}
	u.Expect(0, "verify")
	if left, _ := filepath.Glob(filepath.Join(out, "test-results", "*", "trace.zip")); len(left) > 0 {
		t.Errorf("traces are left behind: %q", left)
	}
	if _, err := os.Stat(filepath.Join(out, "report.json")); err != nil {
		t.Errorf("the suite's own report is missing: %v", err)
	}
}
