// Package report says in brief what went wrong in an attempt, and files that in Jira.
package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evidence/internal/archive"
	"evidence/internal/attempt"
	"evidence/internal/query"
	"evidence/internal/terminal"
	"evidence/internal/trace"
)

// Brief is what a reader needs first: the moment that an attempt broke, and why.
type Brief struct {
	*attempt.Record
	// Trace is nil for an attempt that has none that can be read, or whose files have expired.
	Trace *trace.Trace
	// Step is the step that failed, else the first where a rule fired, else nil.
	Step     *attempt.Step
	Findings []Finding
	// Console and Requests are the errors and failed requests up to Step, latest last.
	Console  []string
	Requests []attempt.CauseRequest
	// Picture is the file that shows the moment. Its name is "" if there is none.
	Picture attempt.File
}

// Finding is a rule's finding with the first step that it was made on.
type Finding struct {
	Step     int
	Rule     string
	Severity attempt.Severity
	Message  string
}

// mostShown bounds each list of a brief.
const mostShown = 3

// Load reads an attempt's brief.
func Load(ctx context.Context, from archive.Reader, id string) (*Brief, error) {
	record, err := from.Attempt(ctx, id)
	if err != nil {
		return nil, err
	}
	var recorded *trace.Trace
	if _, ok := record.File(attempt.TraceName); ok {
		recorded, err = query.Trace(ctx, from, record.ID)
		if err != nil && !errors.Is(err, archive.ErrExpired) && !errors.Is(err, trace.ErrNotTrace) {
			return nil, err
		}
	}
	return NewBrief(record, recorded), nil
}

// NewBrief condenses a record and its trace, which may be nil.
func NewBrief(record *attempt.Record, recorded *trace.Trace) *Brief {
	b := &Brief{Record: record, Trace: recorded, Findings: findingsOf(record)}
	b.Step = b.decisiveStep()
	if record.Cause != nil {
		b.Console, b.Requests = record.Cause.Errors, record.Cause.Requests
	}
	if recorded != nil && !record.Green() {
		b.addTroubleFromTrace()
	}
	b.Console, b.Requests = lastFew(b.Console), lastFew(b.Requests)
	b.Picture = b.picture()
	return b
}

func findingsOf(record *attempt.Record) []Finding {
	var findings []Finding
	seen := map[[2]string]bool{}
	for _, step := range record.Steps {
		for _, rule := range step.Fired() {
			for _, finding := range step.Rules[rule] {
				if key := [2]string{rule, finding.Message}; !seen[key] {
					seen[key] = true
					findings = append(findings, Finding{step.N, rule, record.Rules[rule].Severity, finding.Message})
				}
			}
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
	return findings
}

func (b *Brief) decisiveStep() *attempt.Step {
	n := 0
	switch {
	case b.Cause != nil:
		n = b.Cause.Step
	case len(b.Findings) > 0:
		n = b.Findings[0].Step
	}
	if n < 1 || n > len(b.Steps) {
		return nil
	}
	return &b.Steps[n-1]
}

// addTroubleFromTrace fills in what the cause did not need in order to decide, but a reader does.
func (b *Brief) addTroubleFromTrace() {
	var console []string
	var requests []attempt.CauseRequest
	for _, line := range b.Trace.Console {
		// The request itself says more than the browser's line about it.
		if b.upToStep(line.Time.UnixMilli()) && (line.Level == "error" || line.Level == "exception") && !strings.HasPrefix(line.Text, "Failed to load resource") {
			console = append(console, line.Text)
		}
	}
	for _, r := range b.Trace.Requests {
		if b.upToStep(r.Start.UnixMilli()) && (r.Status >= 500 || r.Failure != "" && !strings.Contains(r.Failure, "ABORTED")) {
			requests = append(requests, attempt.CauseRequest{Method: r.Method, URL: r.URL, Status: r.Status, Failure: r.Failure})
		}
	}
	if len(b.Console) == 0 {
		b.Console = slices.Compact(console)
	}
	if len(b.Requests) == 0 {
		b.Requests = slices.Compact(requests)
	}
}

func (b *Brief) upToStep(unixMilli int64) bool {
	return b.Step == nil || b.Step.N == len(b.Steps) || unixMilli < b.Steps[b.Step.N].Started.UnixMilli()
}

func lastFew[T any](list []T) []T { return list[max(0, len(list)-mostShown):] }

func (b *Brief) picture() attempt.File {
	name := ""
	switch {
	case b.Cause != nil:
		name = b.Cause.Picture
	case b.Step != nil:
		name = b.Step.Screenshot
	}
	file, ok := b.File(name)
	if !ok {
		file, _ = b.EndPicture()
	}
	return file
}

// Title is the test's groups and title.
func (b *Brief) Title() string { return b.Test.GroupedTitle() }

// Failure is the runner's first error, or "".
func (b *Brief) Failure() string {
	if len(b.Errors) > 0 {
		return b.Errors[0]
	}
	if b.Step != nil && b.Outcome != attempt.Passed {
		return b.Step.Error
	}
	return ""
}

// Why is the most telling line about the attempt.
func (b *Brief) Why() string {
	switch {
	case b.Cause != nil && len(b.Cause.Reasons) > 0:
		return terminal.OneLine(b.Cause.Reasons[0])
	case len(b.Findings) > 0:
		return terminal.OneLine(b.Findings[0].Rule + ": " + b.Findings[0].Message)
	}
	first, _, _ := strings.Cut(cmp.Or(b.Failure(), b.Note, string(b.Outcome)), "\n")
	return terminal.OneLine(first)
}

// Referee puts the referee's verdict in words.
func (b *Brief) Referee() string {
	if b.Verdict == nil {
		return "not replayed"
	}
	text := strings.ReplaceAll(b.Verdict.Verdict, "_", " ")
	if b.Verdict.Times > 1 {
		text += fmt.Sprintf(" (%d of %d replays)", b.Verdict.Reproduced, b.Verdict.Times)
	}
	if b.Verdict.Reason != "" {
		text += ": " + b.Verdict.Reason
	}
	return text
}

// DescribeRequest puts a failed request on one line.
func DescribeRequest(r attempt.CauseRequest) string {
	return fmt.Sprintf("%s %s → %s", r.Method, r.URL, cmp.Or(r.Failure, fmt.Sprint(r.Status)))
}
