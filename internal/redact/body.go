package redact

import (
	"net/url"
	"regexp"
	"strings"
)

var (
	formBody      = regexp.MustCompile(`^[\w.%\[\]+-]+=[^\s]*\n?$`)
	multipartPart = regexp.MustCompile(`; name="([^"\r\n]*)"\r\n\r\n([^\r\n]*)\r\n`)
)

// body redacts a request body, a response body or an attachment.
func (r *Redactor) body(text string, where setting) string {
	switch {
	case isJSON(text):
		return rewriteJSON(text, func(f field, value string) string { return r.spelled(r.dataField(f, value, where)) })
	case where == inRequest && strings.HasPrefix(text, "--"):
		text = r.multipart(text)
	case where == inRequest && formBody.MatchString(text):
		text = r.form(text)
	case where == inLog:
		text = r.logText(text)
	default:
		text = r.assignments(text, inPage)
	}
	return r.spelled(text)
}

// dataField masks one string of a JSON document by its place there.
func (r *Redactor) dataField(f field, value string, where setting) string {
	key := f.key
	if f.key == "value" && f.name != "" {
		switch f.parent {
		case "cookies":
			return r.cookie(f.name, value)
		case "headers", "extraHTTPHeaders", "responseHeaders", "requestHeaders":
			return r.header(f.name, value)
		case "queryString":
			where = inURL
		case "params", "formData", "multipartData":
			where = inRequest
		}
		key = f.name
	} else if f.parent == "headers" || f.parent == "extraHTTPHeaders" {
		return r.header(f.key, value)
	}
	if masked := r.pair(key, value, where); masked != value {
		return masked
	}
	if where == inLog {
		return r.logText(value)
	}
	return r.assignments(value, inPage)
}

func (r *Redactor) form(text string) string {
	pairs := strings.Split(text, "&")
	for i, pair := range pairs {
		if key, value, ok := strings.Cut(pair, "="); ok {
			pairs[i] = key + "=" + r.encodedPair(unescaped(key, url.QueryUnescape), value, inRequest)
		}
	}
	return strings.Join(pairs, "&")
}

func (r *Redactor) multipart(text string) string {
	var edits []edit
	for _, m := range multipartPart.FindAllStringSubmatchIndex(text, -1) {
		edits = append(edits, edit{m[4], m[5], r.pair(text[m[2]:m[3]], text[m[4]:m[5]], inRequest)})
	}
	return apply(text, edits)
}
