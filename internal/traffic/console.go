package traffic

import (
	"regexp"
	"strings"

	"evidence/internal/trace"
)

var (
	addresses = regexp.MustCompile(`(?:https?|wss?|[a-z]+-extension)://[^\s'"()]+`)
	// The browser writes these on the page's behalf. They are about the first address that they name.
	aboutAnAddress = regexp.MustCompile(`^(Access to \w+( \w+)? at|WebSocket connection to|Refused to (display|execute script from|apply style from)|Cross-Origin Request Blocked)`)
)

// IsLoadNotice recognises the browser's own line for each 404 or failed request, which the network log says better.
func IsLoadNotice(line trace.ConsoleLine) bool {
	return strings.HasPrefix(line.Text, "Failed to load resource")
}

// IsRecorderNoise recognises the browser's complaint at the script that Playwright runs in every frame to take snapshots.
func IsRecorderNoise(line trace.ConsoleLine) bool {
	return strings.HasPrefix(line.Text, "Blocked script execution in ")
}

// Author says whose script wrote a console line. An exception is the site's if any frame of its stack is.
func (l *Log) Author(line trace.ConsoleLine) Party {
	if about := addresses.FindString(line.Text); about != "" && aboutAnAddress.MatchString(line.Text) {
		return l.Party(about)
	}
	frames := addresses.FindAllString(strings.Replace(line.Stack, line.Text, "", 1), -1)
	if len(frames) == 0 {
		return l.Party(line.URL)
	}
	author := ThirdParty
	for _, frame := range frames {
		author = max(author, l.Party(frame))
	}
	return author
}
