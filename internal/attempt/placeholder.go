package attempt

import "regexp"

// Placeholder is what stands in for the secret called name, which is made of A-Z, 0-9 and single underscores.
// It is spelled the same in JSON, URLs, HTML and headers.
func Placeholder(name string) string { return "__REDACTED_" + name + "__" }

// Placeholders matches a placeholder; group 1 is the secret's name.
var Placeholders = regexp.MustCompile(`__REDACTED_([A-Z0-9]+(?:_[A-Z0-9]+)*)__`)
