package attempt

import (
	"regexp"
	"slices"
	"strings"
)

const keyPattern = `[A-Z][A-Z0-9_]+-[1-9][0-9]*`

var (
	bareKey   = regexp.MustCompile(`(?i)^` + keyPattern + `$`)
	keyInURL  = regexp.MustCompile(`(?i)(?:/browse/|/issues/|[?&]selectedIssue=)(` + keyPattern + `)(?:$|[^\w-])`)
	keyInText = regexp.MustCompile(`\b` + keyPattern + `\b`)
	urls      = regexp.MustCompile(`(?i)https?://\S+`)
)

// TicketKey reads a Jira key, typed in any case or pasted as the ticket's address.
func TicketKey(text string) (key string, ok bool) {
	text = strings.TrimSpace(text)
	if bareKey.MatchString(text) {
		return strings.ToUpper(text), true
	}
	if match := keyInURL.FindStringSubmatch(text); match != nil {
		return strings.ToUpper(match[1]), true
	}
	return "", false
}

// Tickets lists the Jira tickets that the test's issue annotations name. Other trackers' addresses name none.
func (t Test) Tickets() []Ticket {
	var keys []string
	for _, annotation := range t.Annotations {
		if !strings.EqualFold(annotation.Type, "issue") {
			continue
		}
		for _, text := range append(urls.FindAllString(annotation.Description, -1), annotation.Description) {
			if key, ok := TicketKey(text); ok {
				keys = append(keys, key)
			}
		}
		keys = append(keys, keyInText.FindAllString(urls.ReplaceAllString(annotation.Description, " "), -1)...)
	}
	slices.Sort(keys)
	tickets := []Ticket{}
	for _, key := range slices.Compact(keys) {
		tickets = append(tickets, Ticket{Key: key})
	}
	return tickets
}
