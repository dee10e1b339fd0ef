package redact

import (
	"strings"

	"github.com/tidwall/gjson"
)

// field places a string value in a JSON document.
type field struct {
	// parent is the key that holds the value's object, or the array of such objects.
	parent string
	key    string
	// name is the "name" member that came earlier in the same object, as in a list of headers.
	name string
}

// rewriteJSON passes each string value to rewrite and leaves every other byte alone,
// which decoding and encoding again would not. It tolerates a document that is cut short.
func rewriteJSON(text string, rewrite func(field, string) string) string {
	var (
		edits     []edit
		current   field
		enclosing []field
	)
	for at := 0; at < len(text); at++ {
		switch text[at] {
		case '{':
			enclosing = append(enclosing, current)
			current = field{parent: current.key}
		case '}':
			if last := len(enclosing) - 1; last >= 0 {
				current, enclosing = enclosing[last], enclosing[:last]
			}
		case '"':
			end := endOfString(text, at)
			value := decodeString(text[at:end])
			if strings.HasPrefix(strings.TrimLeft(text[end:], " \t\r\n"), ":") {
				current.key = value
			} else {
				if with := rewrite(current, value); with != value {
					edits = append(edits, edit{at, end, string(gjson.AppendJSONString(nil, with))})
				}
				if current.key == "name" {
					current.name = value
				}
			}
			at = end - 1
		}
	}
	return apply(text, edits)
}

// endOfString returns the offset after the string that opens at text[start].
func endOfString(text string, start int) int {
	for at := range occurrences(text[start+1:], `"`) {
		quote := start + 1 + at
		if backslashes := quote - len(strings.TrimRight(text[:quote], `\`)); backslashes%2 == 0 {
			return quote + 1
		}
	}
	return len(text)
}

func decodeString(quoted string) string {
	if strings.Contains(quoted, `\`) {
		return gjson.Parse(quoted).Str
	}
	return strings.TrimSuffix(quoted[1:], `"`)
}

func isJSON(text string) bool {
	trimmed := strings.TrimLeft(text, "\ufeff \t\r\n")
	return trimmed != "" && (trimmed[0] == '{' || trimmed[0] == '[') && gjson.Valid(trimmed)
}
