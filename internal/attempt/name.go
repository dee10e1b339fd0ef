package attempt

import (
	"regexp"
	"slices"
	"strings"
)

// FullName is a test's file, groups and title, with its variant.
func (t Test) FullName() string {
	parts := append(append([]string{t.File}, t.Groups...), t.Title)
	if t.File == "" {
		parts = parts[1:]
	}
	name := strings.Join(parts, " › ")
	if t.Variant != "" {
		name += " [" + t.Variant + "]"
	}
	return name
}

var commitBuild = regexp.MustCompile(`^([0-9a-f]{7})[0-9a-f]{33,57}(\+[0-9a-f]+)?$`)

// ShortBuild abbreviates a build that is a commit, for people.
func ShortBuild(build string) string { return commitBuild.ReplaceAllString(build, "$1$2") }

// GroupedTitle is the title after those of its describe blocks.
func (t Test) GroupedTitle() string {
	return strings.Join(append(slices.Clone(t.Groups), t.Title), " › ")
}
