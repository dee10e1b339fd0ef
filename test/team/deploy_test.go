//go:build unix

package team

import (
	"os/exec"
	"testing"

	"evidence/internal/testkit"
)

func TestTheWorkflowPassesActionlint(t *testing.T) {
	lint := exec.Command(testkit.CondaProgram(t, "actionlint"), testkit.Path("deploy", "github-workflow.yml"))
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
