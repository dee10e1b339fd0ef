package cause

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"evidence/internal/trace"
	"evidence/internal/traffic"
)

// wall is how many errors in a row make an outage of what could each be one endpoint's bad day.
const wall = 3

// outage is trouble at one origin, after which that origin gave no good answer before the failure.
type outage struct {
	// requests are those that a page could be waiting for, oldest first.
	requests []*trace.Request
}

// outages lists the site's trouble that had not ended by the failure.
func (i *inquiry) outages(own []*trace.Request) []outage {
	var origins []string
	open := map[string][]*trace.Request{}
	for _, r := range own {
		origin := traffic.Origin(r.URL)
		switch {
		case troubleClass(r) != "" && isNeeded(r):
			open[origin] = append(open[origin], r)
			if !slices.Contains(origins, origin) {
				origins = append(origins, origin)
			}
		case troubleClass(r) == "" && r.Status > 0:
			open[origin] = slices.DeleteFunc(open[origin], func(troubled *trace.Request) bool { return ends(r, troubled) })
		}
	}
	var outages []outage
	for _, origin := range origins {
		if len(open[origin]) > 0 {
			outages = append(outages, outage{open[origin]})
		}
	}
	return outages
}

// isNeeded leaves out what a page works without, such as pictures, fonts and beacons.
func isNeeded(r *trace.Request) bool {
	return (traffic.IsData(r) || r.ResourceType == "script" || r.ResourceType == "stylesheet") && !traffic.IsBackground(r)
}

// ends reports whether a good answer shows that earlier trouble was over. One that was already under way does not.
// Nor does a static file speak for the application, since a cache or a gateway serves those while it is down.
func ends(good, troubled *trace.Request) bool {
	if good.Start.Before(traffic.End(troubled)) && good.URL != troubled.URL {
		return false
	}
	return traffic.IsData(good) || good.ResourceType == troubled.ResourceType
}

func (o outage) last() *trace.Request { return o.requests[len(o.requests)-1] }

func (o outage) name() string { return outageName(troubleClass(o.last()), o.last().URL) }

func (o outage) describe(pageURL string) string {
	if len(o.requests) == 1 {
		return traffic.Describe(o.last(), pageURL)
	}
	return fmt.Sprintf("%d requests in a row failed, and the last, %s, %s", len(o.requests), traffic.Name(o.last(), pageURL), traffic.Fate(o.last()))
}

func (o outage) endpoints() int {
	paths := map[string]bool{}
	for _, r := range o.requests {
		paths[traffic.WithoutIDs(traffic.Path(r.URL))] = true
	}
	return len(paths)
}

// isWhatTheTestAskedFor reports whether a request is for a whole page, or is the test's own call.
func (i *inquiry) isWhatTheTestAskedFor(r *trace.Request) bool {
	if r.API {
		return !r.Start.Before(i.since())
	}
	return r.ResourceType == "document" && slices.ContainsFunc(i.trace.Steps, func(step *trace.Step) bool {
		return slices.ContainsFunc([]*trace.Snapshot{step.After, step.Settled}, func(s *trace.Snapshot) bool {
			return s != nil && s.FrameID == r.FrameID
		})
	})
}

// tooSlight says why an outage may as well be one endpoint's fault, or returns "".
func (i *inquiry) tooSlight(o outage, own []*trace.Request) string {
	last := o.last()
	alongside := slices.ContainsFunc(own, func(r *trace.Request) bool {
		return r.Status > 0 && troubleClass(r) == "" && traffic.Origin(r.URL) == traffic.Origin(last.URL) &&
			r.ResourceType != "document" && traffic.IsData(r) && !r.Start.Before(o.requests[0].Start)
	})
	switch class := troubleClass(last); {
	case alongside && o.endpoints() < wall:
		return "the site answered other requests at the same time"
	case class == classReset && o.endpoints() == 1 && i.answeredSince(last):
		return "the site answered other requests, so the application may have dropped this one"
	case last.Status < 400:
		return ""
	case slices.ContainsFunc(o.requests, func(r *trace.Request) bool { return i.isWhatTheTestAskedFor(r) && i.isBareErrorPage(r, own) }):
		return ""
	case len(o.requests) >= wall && (o.endpoints() > 1 || last.Status == 429 || isGatewayPage(last)):
		return ""
	case o.endpoints() > 1 && isGatewayPage(last):
		return ""
	}
	return "that is too little to call an outage: the rest of the site answered"
}

// isBareErrorPage tells a gateway's page from the application's own error page, which goes on to load its styles.
func (i *inquiry) isBareErrorPage(document *trace.Request, own []*trace.Request) bool {
	dressed := slices.ContainsFunc(own, func(r *trace.Request) bool {
		return r.Status == 200 && (r.ResourceType == "stylesheet" || r.ResourceType == "script") && r.Start.After(document.Start) &&
			!strings.Contains(r.URL, "/cdn-cgi/")
	})
	return isGatewayPage(document) && (!dressed || cdnPage.MatchString(bodyStart(document)))
}

// answeredSince reports whether the origin of a dropped request gave a good answer to a later one.
func (i *inquiry) answeredSince(dropped *trace.Request) bool {
	return slices.ContainsFunc(i.trace.Requests, func(r *trace.Request) bool {
		return r.Status > 0 && r.Failure == "" && troubleClass(r) == "" && !i.log.Mocked(r) && !r.Start.After(i.at) &&
			traffic.Origin(r.URL) == traffic.Origin(dropped.URL) && r.Start.After(dropped.Start)
	})
}

// beside says why an outage may have nothing to do with the failure, or returns "".
func (i *inquiry) beside(o outage, own []*trace.Request) string {
	first, last := o.requests[0], o.last()
	switch {
	case slices.ContainsFunc(o.requests, i.isShowing):
		return ""
	case i.carriedOnAfter(last):
		return "the test carried on successfully after it"
	case i.faultBefore(first, own):
		return "the application had already reported a fault of its own"
	case !slices.ContainsFunc(o.requests, func(r *trace.Request) bool { return !i.isPoll(r, own) }):
		return "only a request that the page repeats in the background met it"
	case i.wrongFigureOnALoadedPage():
		return "the page had loaded and showed a figure, which was wrong"
	case i.step != nil && i.step.Call == nil && !mentionsOutage.MatchString(i.message) && !last.API:
		return "the assertion that failed was on a value, not on the page"
	}
	return ""
}

// isShowing reports whether a request was for the page that was open at the failure.
func (i *inquiry) isShowing(r *trace.Request) bool {
	return !r.API && i.isWhatTheTestAskedFor(r) && (i.step == nil || i.step.PageID == "" || i.step.PageID == r.PageID) &&
		!slices.ContainsFunc(i.trace.Requests, func(later *trace.Request) bool {
			return later.ResourceType == "document" && later.FrameID == r.FrameID && later.Start.After(r.Start) && later.Start.Before(i.at) &&
				later.Status > 0 && troubleClass(later) == ""
		})
}

// carriedOnAfter reports whether a page loaded, or an assertion held and an action followed, after a request.
func (i *inquiry) carriedOnAfter(r *trace.Request) bool {
	held := false
	for _, step := range i.trace.Steps {
		if step.Error != "" || !step.Start.After(r.Start) || !step.Start.Before(i.at) {
			continue
		}
		if traffic.IsNavigation(step) || held && !step.Assertion {
			return true
		}
		held = held || step.Assertion && step.Call != nil
	}
	return false
}

// faultBefore looks for an application's 500 or an exception that the trouble cannot have caused.
func (i *inquiry) faultBefore(trouble *trace.Request, own []*trace.Request) bool {
	return slices.ContainsFunc(own, func(r *trace.Request) bool {
		return r.Status >= 500 && troubleClass(r) == "" && !r.Start.Before(i.since()) && !r.Start.After(traffic.End(trouble))
	}) || slices.ContainsFunc(i.complaints(), func(line trace.ConsoleLine) bool {
		return line.Level == trace.LevelException && line.Time.Before(trouble.Start)
	})
}

// isPoll recognises a GET that the page has sent again and again by itself, with success.
func (i *inquiry) isPoll(troubled *trace.Request, own []*trace.Request) bool {
	perStep := map[int]int{}
	var previous time.Time
	for _, r := range own {
		if r.Method != "GET" || troubled.Method != "GET" || r.Status != 200 || r.ResourceType == "document" || r.API ||
			traffic.Path(r.URL) != traffic.Path(troubled.URL) || r.Start.Equal(previous) {
			continue
		}
		previous = r.Start
		if perStep[i.actionAt(r.Start)]++; perStep[i.actionAt(r.Start)] > 1 {
			return true
		}
	}
	return false
}

func (i *inquiry) actionAt(at time.Time) int {
	n := stepAt(i.trace, at)
	for n > 1 && i.trace.Steps[n-1].Assertion {
		n--
	}
	return n
}

var figures = regexp.MustCompile(`\d[\d.,]*`)

// wrongFigureOnALoadedPage recognises "expected $25.00, received $30.00" straight after loading a page.
// Missing data gives an empty or a zero figure, and rarely another one.
func (i *inquiry) wrongFigureOnALoadedPage() bool {
	expected, received := i.values()
	return i.step != nil && i.step.Call != nil && i.action != nil && traffic.IsNavigation(i.action) &&
		strings.ContainsAny(received, "123456789") &&
		figures.ReplaceAllString(expected, "0") == figures.ReplaceAllString(received, "0")
}
