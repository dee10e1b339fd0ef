// Package cause says whose fault a failure is.
package cause

import (
	"evidence/internal/attempt"
	"evidence/internal/config"
	"evidence/internal/trace"
)

// Decide explains a failed attempt, and returns nil for any other. The trace may be nil.
func Decide(m *attempt.Manifest, t *trace.Trace) *attempt.Cause {
	return DecideFor(config.Site{}, m, t)
}

// DecideFor is Decide for a site whose hosts are configured.
func DecideFor(_ config.Site, m *attempt.Manifest, _ *trace.Trace) *attempt.Cause {
	if m.Outcome != attempt.Failed {
		return nil
	}
	return &attempt.Cause{Kind: attempt.CauseUnknown, Reasons: []string{"nothing shows why it failed"}}
}
