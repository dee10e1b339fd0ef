package report

import (
	"fmt"
	"regexp"
	"strings"

	"evidence/internal/attempt"
	"evidence/internal/terminal"
)

// These keep a ticket under Jira's limits of 255 characters for a summary and 32,767 for a description.
const (
	longestSummary = 250
	longestLine    = 160
	longestReason  = 300
	longestBlock   = 2000
	mostSteps      = 40
	mostReasons    = 5
)

func summary(b *Brief) string {
	return terminal.Clip(terminal.OneLine(b.Title()+": "+b.Why()), longestSummary)
}

// description writes a brief in Jira's wiki markup. link is the attempt's page, or "".
func description(b *Brief, link string, attached []attachment, leftOut []string) string {
	var out strings.Builder
	section := func(title string) { fmt.Fprintf(&out, "\nh3. %s\n", title) }
	fmt.Fprintf(&out, "*%s* on build %s, %s\n", plain(b.Title(), longestLine), plain(b.Build, longestLine), b.Started.UTC().Format("2 Jan 2006 15:04 UTC"))
	if b.Note != "" {
		out.WriteString(block(b.Note))
	}
	section("Cause")
	writeCause(&out, b)
	if len(b.Steps) > 0 {
		section("Steps")
		writeSteps(&out, b)
	}
	if failure := b.Failure(); failure != "" {
		section("Error")
		out.WriteString(block(failure))
	}
	if len(b.Console) > 0 {
		section("Console")
		out.WriteString(block(strings.Join(b.Console, "\n")))
	}
	if len(b.Requests) > 0 {
		section("Failed requests")
		var lines []string
		for _, request := range b.Requests {
			lines = append(lines, DescribeRequest(request))
		}
		out.WriteString(block(strings.Join(lines, "\n")))
	}
	section("Referee")
	fmt.Fprintf(&out, "%s\n", plain(b.Referee(), longestReason))

	section("Evidence")
	for _, file := range attached {
		if file.isPicture {
			fmt.Fprintf(&out, "!%s|width=640!\n", file.name)
		} else {
			fmt.Fprintf(&out, "[^%s] opens with {{npx playwright show-trace}}\n", file.name)
		}
	}
	for _, reason := range leftOut {
		fmt.Fprintf(&out, "%s\n", plain(reason, longestReason))
	}
	fmt.Fprintf(&out, "{{evidence show %s}}\n", b.ID)
	if link != "" {
		fmt.Fprintf(&out, "[Open the attempt|%s]\n", link)
	}
	return out.String()
}

func writeCause(out *strings.Builder, b *Brief) {
	if b.Cause == nil {
		fmt.Fprintf(out, "Outcome: %s\n", b.Outcome)
	} else {
		fmt.Fprintf(out, "%s\n", b.CauseKind())
		if b.Correction != nil {
			fmt.Fprintf(out, "* Corrected from %s: %s\n", b.Cause.Kind, plain(b.Correction.Note, longestReason))
		}
		for _, reason := range b.Cause.Reasons[:min(len(b.Cause.Reasons), mostReasons)] {
			fmt.Fprintf(out, "* %s\n", plain(reason, longestReason))
		}
	}
	for _, finding := range b.Findings[:min(len(b.Findings), mostReasons)] {
		fmt.Fprintf(out, "* Step %d, %s\n", finding.Step, plain(finding.Rule+": "+finding.Message, longestReason))
	}
}

// writeSteps lists the steps up to the one that broke, leaving out the middle of a long path.
func writeSteps(out *strings.Builder, b *Brief) {
	steps := b.Steps
	if b.Step != nil && b.Kind != attempt.KindFinding {
		steps = steps[:b.Step.N]
	}
	const firstKept = 10
	for i, step := range steps {
		switch {
		case i < firstKept || i >= len(steps)-(mostSteps-firstKept):
			mark := ""
			if b.Step != nil && step.N == b.Step.N {
				mark = " *← here*"
			}
			fmt.Fprintf(out, "%d. %s%s\n", step.N, plain(step.Title, longestLine), mark)
		case i == firstKept:
			fmt.Fprintf(out, "… %d more steps, which are in the trace\n", len(steps)-mostSteps)
		}
	}
}

var (
	markupCharacter = regexp.MustCompile(`[-#*_+?^~|%{}\[\]()!@]`)
	blockMark       = regexp.MustCompile(`(?i)\{(\s*noformat)`)
)

// plain makes a stranger's text one line that Jira shows as it is.
func plain(text string, limit int) string {
	// No escape exists for a backslash, and one of theirs would disarm the next of ours.
	text = strings.ReplaceAll(terminal.Clip(terminal.OneLine(text), limit), `\`, "⧵")
	return markupCharacter.ReplaceAllString(text, `\$0`)
}

// block quotes a log, which must not be able to end its own block.
func block(text string) string {
	return "{noformat}\n" + blockMark.ReplaceAllString(terminal.Clip(terminal.Clean(text), longestBlock), "｛$1") + "\n{noformat}\n"
}
