package rules

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"evidence/internal/page"
	"evidence/internal/trace"
	"evidence/internal/traffic"
)

func (c *checker) brokenImages(r *rule, m *moment) outcome {
	p, _ := c.page(m.Snapshot)                        // checkPage has loaded it
	images, _ := p.Select(`img, input[type="image"]`) // a constant that parses
	o := notChecked(p.Missing())
	for _, image := range images {
		address := image.ImageURL()
		visibility, reason := image.Visibility()
		if visibility == page.Hidden || traffic.Origin(address) == "" || r.ignores(address) || !c.isContent(r, image) {
			continue
		}
		request := c.imageRequest(image, m)
		name := "the image " + traffic.Short(address, m.URL)
		switch {
		case request == nil && image.Attr("loading") == "lazy", request != nil && (c.log.Mocked(request) || traffic.Cancelled(request)):
		case request == nil:
			o.doubt = cmp.Or(c.log.Gap(), "the trace does not show whether "+name+" loaded")
		case traffic.Unanswered(request) && c.pageLeft(request).Before(c.trace.Ended) && m.next != nil:
			// The test left the page first.
		case traffic.Unanswered(request):
			o.doubt = name + " was still loading"
		case whyBroken(request) != "" && visibility == page.Undecided:
			o.doubt = undecided(reason).doubt
		default:
			if o.examined++; whyBroken(request) != "" {
				o.object(r, name+" "+whyBroken(request), traffic.Path(address))
			}
		}
	}
	o.final = true
	return o
}

// isContent leaves out tracking pixels, and what third parties show. A picture that the site itself places
// and describes is its content, wherever it is hosted.
func (c *checker) isContent(r *rule, image *page.Element) bool {
	if isSpeck(image) {
		return false
	}
	return r.ThirdParty || c.inOwnFrame(image) && (c.log.Party(image.ImageURL()) != traffic.ThirdParty || image.Attr("alt") != "")
}

var speckStyle = regexp.MustCompile(`(^|[;\s])(width|height): *[01](px)? *(;|!|$)`)

// isSpeck recognises an element that is sized not to be seen.
func isSpeck(e *page.Element) bool {
	tiny := []string{"0", "1", "0px", "1px"}
	return slices.Contains(tiny, e.Attr("width")) || slices.Contains(tiny, e.Attr("height")) || speckStyle.MatchString(e.Attr("style"))
}

// inOwnFrame is false inside a third party's frame. The page that the test is on always counts.
func (c *checker) inOwnFrame(e *page.Element) bool {
	if c.log.Party(e.Snapshot().URL) != traffic.ThirdParty {
		return true
	}
	for above := e; above != nil; above = above.Parent() {
		if above.Snapshot() != e.Snapshot() {
			return false
		}
	}
	return true
}

// imageRequest also finds a request that began just after the snapshot, or that a redirect made after it.
func (c *checker) imageRequest(image *page.Element, m *moment) *trace.Request {
	const mostRedirects = 20
	address, request := image.ImageURL(), image.Snapshot().Response(image.ImageURL())
	for range mostRedirects {
		if request != nil {
			location := trace.HeaderValue(request.ResponseHeaders, "location")
			if request.Status/100 != 3 || location == "" {
				return request
			}
			address = trace.ResolveURL(request.URL, location)
		}
		later := slices.IndexFunc(c.log.To(address), func(r *trace.Request) bool { return r.Start.After(m.Time) && r.PageID == m.PageID })
		if later < 0 {
			return nil
		}
		request = c.log.To(address)[later]
	}
	return request
}

func whyBroken(r *trace.Request) string {
	switch {
	case r.Status >= 400 || r.Failure != "":
		return traffic.Fate(r)
	case r.Status != 200 || r.Unfinished:
		return ""
	case trace.HeaderValue(r.ResponseHeaders, "content-length") == "0":
		return "is empty"
	case !strings.HasPrefix(r.MIMEType, "image/") && isText(r):
		// Browsers go by the bytes. A server that answers every path with its start page gives this.
		return "is not a picture, but " + strings.Split(cmp.Or(r.MIMEType, "text"), ";")[0]
	}
	return ""
}

func isText(r *trace.Request) bool {
	if r.ResponseBody == nil || r.ResponseBody.Size == 0 { // Chromium keeps no body that it could not decode
		return strings.HasPrefix(r.MIMEType, "text/html")
	}
	body, err := r.ResponseBody.Open()
	if err != nil {
		return false
	}
	defer body.Close()
	start, _ := io.ReadAll(io.LimitReader(body, 512)) // what could be read will do
	return len(start) > 0 && strings.HasPrefix(http.DetectContentType(start), "text/")
}
