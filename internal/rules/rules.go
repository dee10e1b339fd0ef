// Package rules checks every step of a trace.
package rules

import (
	"evidence/internal/attempt"
	"evidence/internal/config"
	"evidence/internal/trace"
)

// Set is the rules of one configuration. It is safe for concurrent use.
type Set struct{}

// Compile checks and prepares the rules.
func Compile(*config.Config) (*Set, error) { return &Set{}, nil }

// Definitions returns each rule that is not off, by name.
func (s *Set) Definitions() map[string]attempt.Rule { return map[string]attempt.Rule{} }

// Check returns the results of each of the trace's steps.
func (s *Set) Check(t *trace.Trace) []attempt.Results {
	results := make([]attempt.Results, len(t.Steps))
	for i := range results {
		results[i] = s.NotChecked("no rule is defined")
	}
	return results
}

// NotChecked returns the results of a step that has no trace to check.
func (s *Set) NotChecked(string) attempt.Results {
	return attempt.Results{Rules: map[string][]attempt.Finding{}}
}

// CheckCrashes records no_app_crashes on a step of a device, given a line for each crash in the device's log.
func (s *Set) CheckCrashes(results *attempt.Results, crashes []string) {
	var findings []attempt.Finding
	for _, crash := range crashes {
		findings = append(findings, attempt.Finding{Message: crash})
	}
	results.Ran(NoAppCrashes, findings, len(crashes))
}

// NoAppCrashes is the one rule for devices.
const NoAppCrashes = "no_app_crashes"

// DeviceDefinitions is Definitions for an attempt on a device.
func (s *Set) DeviceDefinitions() map[string]attempt.Rule {
	return map[string]attempt.Rule{NoAppCrashes: {Severity: attempt.SeverityError}}
}
