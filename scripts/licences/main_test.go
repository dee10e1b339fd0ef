package main

import (
	"strings"
	"testing"

	"evidence/internal/testkit"
)

func TestEveryDependencyAllowsAnMITRelease(t *testing.T) {
	var printed strings.Builder
	testkit.Must(t, printLicences(&printed))
	testkit.Contains(t, printed.String(), "==== github.com/spf13/cobra@", "Apache License")
	if check([]byte("All rights reserved.")) == nil {
		t.Error("a module with no licence was allowed")
	}
}
