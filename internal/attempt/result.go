package attempt

import (
	"maps"
	"slices"
)

// Result is what a rule returned, in a word.
type Result string

// The results.
const (
	Clean      Result = "clean"
	Fired      Result = "fired"
	NotChecked Result = "not_checked"
)

// Result says what a rule returned. A rule that the step does not name was not checked.
func (r Results) Result(rule string) Result {
	findings, ran := r.Rules[rule]
	switch {
	case !ran:
		return NotChecked
	case len(findings) > 0:
		return Fired
	}
	return Clean
}

// Names lists the rules that the step names, whether they ran or not, sorted.
func (r Results) Names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.Rules)), maps.Keys(r.NotChecked))
	slices.Sort(names)
	return names
}

// Ran records a rule's answer.
func (r *Results) Ran(rule string, findings []Finding, examined int) {
	if r.Rules == nil {
		r.Rules = map[string][]Finding{}
	}
	if r.Examined == nil {
		r.Examined = map[string]int{}
	}
	r.Rules[rule], r.Examined[rule] = append([]Finding{}, findings...), examined
	delete(r.NotChecked, rule)
}

// Skipped records why a rule gave no answer.
func (r *Results) Skipped(rule, reason string) {
	if r.Rules == nil {
		r.Rules = map[string][]Finding{}
	}
	if r.NotChecked == nil {
		r.NotChecked = map[string]string{}
	}
	r.NotChecked[rule] = reason
	delete(r.Rules, rule)
	delete(r.Examined, rule)
}
