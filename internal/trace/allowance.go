package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// What a Trace holds in memory is bounded, however large the trace is. The bundle keeps the rest.
const (
	maxItems    = 200_000
	maxText     = 1 << 20
	textBudget  = 48 << 20
	shortText   = 200
	maxLogLines = 200
)

// The kinds of item that are counted against maxItems.
const (
	kindCalls     = "calls"
	kindConsole   = "console lines"
	kindErrors    = "console errors"
	kindEvents    = "page events"
	kindRequests  = "requests"
	kindSnapshots = "snapshots"
	kindFrames    = "screencast frames"
)

// allowance copies what is kept out of the line being read, and counts it.
type allowance struct {
	text     int
	counts   map[string]int
	exceeded []string
	shared   map[string]string
}

func newAllowance() *allowance {
	return &allowance{text: textBudget, counts: map[string]int{}, shared: map[string]string{}}
}

// admit reports whether there is room for another item of a kind.
func (a *allowance) admit(kind string) bool {
	a.counts[kind]++
	if a.counts[kind] > maxItems && !slices.Contains(a.exceeded, kind) {
		a.exceeded = append(a.exceeded, kind)
	}
	return a.counts[kind] <= maxItems
}

// fits reports whether text of this length can be kept whole.
func (a *allowance) fits(length int) bool {
	return length <= shortText || length <= min(maxText, a.text)
}

// keep copies text, or its beginning when there is no room for it all.
func (a *allowance) keep(text string) string {
	if !a.fits(len(text)) {
		length := max(shortText, min(a.text, 16<<10))
		a.text -= length
		return fmt.Sprintf("%s… (%d more bytes in the trace)", strings.ToValidUTF8(text[:length], ""), len(text)-length)
	}
	a.text -= len(text)
	return strings.Clone(text)
}

// name is keep for values that recur, such as ids and headers.
func (a *allowance) name(value gjson.Result) string {
	if kept, ok := a.shared[value.Str]; ok {
		return kept
	}
	kept := a.keep(value.Str)
	if a.text > 0 {
		a.shared[kept] = kept
	}
	return kept
}

// object decodes a JSON object, shortening the strings that there is no room for.
func (a *allowance) object(value gjson.Result) map[string]any {
	object := map[string]any{}
	if value.IsObject() {
		for key, field := range value.ForEach {
			object[a.name(key)] = a.value(field, 0)
		}
	}
	return object
}

func (a *allowance) value(value gjson.Result, depth int) any {
	const maxValueDepth = 64
	switch {
	case value.Type == gjson.String:
		return a.keep(value.Str)
	case value.Type != gjson.JSON:
		return value.Value()
	case depth > maxValueDepth || len(value.Raw) > shortText && a.text <= 0:
		return nil
	}
	const itemCost = 32
	if value.IsArray() {
		list := []any{}
		for _, item := range value.ForEach {
			if a.text -= itemCost; a.text < 0 && len(list) > shortText {
				break
			}
			list = append(list, a.value(item, depth+1))
		}
		return list
	}
	object := map[string]any{}
	for key, field := range value.ForEach {
		if a.text -= itemCost; a.text < 0 && len(object) > shortText {
			break
		}
		object[a.name(key)] = a.value(field, depth+1)
	}
	return object
}
