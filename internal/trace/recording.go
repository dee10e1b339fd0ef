package trace

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"evidence/internal/bundle"
	"evidence/internal/terminal"
)

// recording is one X.trace entry with its X.network: a browser context, or the test runner.
// Its times count from the recording process's own origin until shift is called.
type recording struct {
	trace           *Trace
	room            *allowance
	stream, network *stream
	isRunner        bool
	context         *Context
	origin          time.Duration
	first, last     time.Time

	calls       []*Call
	callsByID   map[string]*Call
	console     []ConsoleLine
	events      []Event
	pictures    []Frame
	attachments []Attachment
	requests    []*Request
	// responses holds the GET requests for each URL, in start order.
	responses map[string][]*Request
	frames    map[string]*frame
	indexes   indexCache
}

func newRecording(t *Trace, entry *bundle.Entry, room *allowance) *recording {
	r := &recording{
		trace: t, room: room, stream: newStream(t.Bundle, entry), isRunner: path.Base(entry.Name) == runnerStream,
		context: &Context{}, callsByID: map[string]*Call{}, responses: map[string][]*Request{}, frames: map[string]*frame{},
	}
	if network := t.Bundle.Get(strings.TrimSuffix(entry.Name, ".trace") + ".network"); network != nil {
		r.network = newStream(t.Bundle, network)
	}
	return r
}

func (r *recording) hasEvents() bool { return !r.first.IsZero() }

func (r *recording) read() error {
	t := r.trace
	damage, err := r.readStream(r.stream)
	if err != nil {
		return err
	}
	t.ConsoleGap = cmp.Or(t.ConsoleGap, damage)
	if r.network != nil {
		damage, err = r.readStream(r.network)
		t.NetworkGap = cmp.Or(t.NetworkGap, damage)
	} else if len(r.frames) > 0 {
		t.NetworkGap = "the network log of " + r.stream.entry.Name + " is missing"
		t.Gaps = append(t.Gaps, t.NetworkGap)
	}
	r.linkSnapshots()
	r.indexResponses()
	for _, call := range r.calls {
		if call.Unfinished {
			call.End = r.last
		}
	}
	return err
}

// readStream returns the gap that damaged lines leave, if any.
func (r *recording) readStream(s *stream) (gap string, err error) {
	damaged, err := s.eachLine(func(line string, at span) error {
		r.readEvent(fieldsOf(gjson.Parse(line)), at)
		return nil
	})
	if damaged > 0 {
		gap = fmt.Sprintf("%s is cut short or damaged: %d of its lines could not be read", s.entry.Name, damaged)
		r.trace.Gaps = append(r.trace.Gaps, gap)
		r.trace.Complete = false
	}
	return gap, err
}

// fields are an object's members, split in one pass since some are megabytes long.
type fields []field

type field struct {
	key   string
	value gjson.Result
}

func fieldsOf(object gjson.Result) fields {
	const most = 64
	list := make(fields, 0, 12)
	for key, value := range object.ForEach {
		if list = append(list, field{key.Str, value}); len(list) == most {
			break
		}
	}
	return list
}

// get returns the first of keys that is present: Playwright renames fields between versions.
func (f fields) get(keys ...string) gjson.Result {
	for _, key := range keys {
		for i := range f {
			if f[i].key == key {
				return f[i].value
			}
		}
	}
	return gjson.Result{}
}

func (r *recording) readEvent(event fields, at span) {
	switch event.get("type").Str {
	case "context-options":
		r.readHeader(event)
	case "before":
		r.readBefore(event)
	case "action":
		r.readBefore(event)
		r.readProgress(event)
		r.readAfter(event)
	case "input", "log":
		r.readProgress(event)
	case "after":
		r.readAfter(event)
	case "console":
		r.readConsole(event, at)
	case "event":
		r.readPageEvent(event, at)
	case "error":
		if r.room.admit(kindEvents) {
			r.trace.Errors = append(r.trace.Errors, r.room.keep(terminal.StripColours(event.get("message").Str)))
		}
	case "frame-snapshot":
		r.readSnapshot(fieldsOf(event.get("snapshot")), at)
	case "screencast-frame":
		r.readPicture(event, at)
	case "resource-snapshot":
		r.readRequest(fieldsOf(event.get("snapshot")), at)
	}
}

func (r *recording) readHeader(event fields) {
	t, options := r.trace, event.get("options")
	t.Format = max(t.Format, int(event.get("version").Int()))
	t.Playwright = cmp.Or(t.Playwright, r.room.name(event.get("playwrightVersion")))
	t.Title = cmp.Or(t.Title, r.room.name(event.get("title")))
	for _, note := range event.get("annotations").Array() {
		t.Annotations = append(t.Annotations, Annotation{r.room.name(note.Get("type")), r.room.name(note.Get("description"))})
	}
	// A library user can name a trace "test" too.
	r.isRunner = event.get("origin").Str == "testRunner"
	*r.context = Context{
		Browser: r.room.name(event.get("browserName")),
		BaseURL: r.room.name(options.Get("baseURL")), Locale: r.room.name(options.Get("locale")),
		Viewport: sizeOf(options.Get("viewport")), Options: r.rawJSON(options),
	}
	if monotonic := event.get("monotonicTime"); monotonic.Exists() {
		r.origin = millis(event.get("wallTime").Num) - millis(monotonic.Num)
		r.moment(monotonic)
	}
}

func (r *recording) readBefore(event fields) {
	if !r.room.admit(kindCalls) {
		return
	}
	call := &Call{
		ID: r.room.name(event.get("callId")), Class: r.room.name(event.get("class")), Method: r.room.name(event.get("method")),
		Params: r.room.object(event.get("params")), Context: r.context, PageID: r.room.name(event.get("pageId")),
		Start: r.moment(event.get("startTime")), Unfinished: true,
		Title:  r.room.name(event.get("title", "apiName")),
		stepID: r.room.name(event.get("stepId", "callId")), parentID: r.room.name(event.get("parentId")),
	}
	// Format 6 has no clock in its header and no step ids. Its calls carry the time at which the client made them.
	if wall := event.get("wallTime"); wall.Exists() && !event.get("stepId").Exists() {
		r.origin = max(r.origin, millis(wall.Num)-millis(event.get("startTime").Num))
		call.stepID = fmt.Sprint(call.Title, "@", wall.Int())
	}
	r.calls = append(r.calls, call)
	r.callsByID[call.ID] = call
}

func (r *recording) readProgress(event fields) {
	call := r.callsByID[event.get("callId").Str]
	if call == nil {
		return
	}
	if message := event.get("message"); message.Exists() && (r.room.text > 0 || len(call.Log) == 0) {
		if len(call.Log) == maxLogLines {
			call.Log = slices.Delete(call.Log, maxLogLines/2, maxLogLines/2+1)
		}
		call.Log = append(call.Log, r.room.name(message))
	}
	if point := event.get("point"); point.IsObject() {
		call.point = &Point{point.Get("x").Num, point.Get("y").Num}
	}
	if box := event.get("box"); box.IsObject() {
		call.box = &Box{box.Get("x").Num, box.Get("y").Num, box.Get("width").Num, box.Get("height").Num}
	}
}

func (r *recording) readAfter(event fields) {
	call := r.callsByID[event.get("callId").Str]
	if call == nil {
		return
	}
	r.readProgress(event)
	call.Unfinished = false
	if call.End = r.moment(event.get("endTime")); call.End.Before(call.Start) {
		call.End = call.Start
	}
	call.Result = r.rawJSON(event.get("result"))
	if failure := event.get("error"); failure.IsObject() {
		message := cmp.Or(failure.Get("message").Str, failure.Get("error.message").Str, failure.Get("value").String(), "failed")
		call.Error = r.room.keep(terminal.StripColours(message))
	}
	for _, attachment := range event.get("attachments").Array() {
		r.attachments = append(r.attachments, Attachment{
			Name: r.room.name(attachment.Get("name")), ContentType: r.room.name(attachment.Get("contentType")),
			Time: call.End, Entry: r.blob(attachment.Get("file"), attachment.Get("sha1")),
		})
	}
}

func (r *recording) readPageEvent(event fields, at span) {
	switch method := event.get("method").Str; method {
	case "pageError":
		r.readConsole(event, at)
	case "page", "pageClosed", "dialog", "download", "crash":
		if r.room.admit(kindEvents) {
			r.events = append(r.events, Event{
				Time: r.moment(event.get("time")), Method: strings.Clone(method),
				PageID: r.room.name(pageOf(event)), Params: r.room.object(event.get("params")),
			})
		}
	}
}

func pageOf(event fields) gjson.Result {
	if id := event.get("pageId"); id.Exists() {
		return id
	}
	if id := event.get("params").Get("pageId"); id.Exists() {
		return id
	}
	return event.get("params").Get("page.guid")
}

func (r *recording) readPicture(event fields, at span) {
	if r.room.admit(kindFrames) {
		r.pictures = append(r.pictures, Frame{
			Time: r.paintTime(event), PageID: r.room.name(event.get("pageId")),
			Size:  Size{int(event.get("width").Int()), int(event.get("height").Int())},
			Entry: r.blob(event.get("file"), event.get("sha1")), event: at,
		})
	}
}

// paintTime prefers the moment at which the browser drew a frame to the later one at which it arrived.
func (r *recording) paintTime(event fields) time.Time {
	arrived := r.moment(event.get("timestamp"))
	drawn := epoch.Add(millis(event.get("frameSwapWallTime").Num) - r.origin)
	if delay := arrived.Sub(drawn); delay > 0 && delay < 5*time.Second {
		return drawn
	}
	return arrived
}

// blob finds the entry that an event names: by its path from format 9, by its name under resources before.
func (r *recording) blob(file, sha1 gjson.Result) *bundle.Entry {
	folder := path.Dir(r.stream.entry.Name)
	switch {
	case file.Str != "":
		return r.trace.Bundle.Get(path.Join(folder, file.Str))
	case sha1.Str != "":
		return r.trace.Bundle.Get(path.Join(folder, "resources", sha1.Str))
	}
	return nil
}

func (r *recording) rawJSON(value gjson.Result) json.RawMessage {
	if !value.IsObject() || !r.room.fits(len(value.Raw)) || !gjson.Valid(value.Raw) {
		return nil
	}
	return json.RawMessage(r.room.keep(value.Raw))
}

// reachedEnd reports whether the runner went on to finish the test that it started.
func (r *recording) reachedEnd() bool {
	began := false
	for _, call := range r.calls {
		// Format 6 is written while these hooks are still running.
		if call.Title == "After Hooks" && (!call.Unfinished || r.trace.Format <= OldestFormat) {
			return true
		}
		began = began || call.Title == "Before Hooks"
	}
	// A test that timed out in a hook leaves that hook open, and says so.
	return len(r.calls) > 0 && !began || len(r.trace.Errors) > 0
}

var epoch = time.Unix(0, 0).UTC()

func millis(ms float64) time.Duration { return time.Duration(math.Round(ms*1000)) * time.Microsecond }

// moment reads a monotonic time, and widens the recording to hold it.
func (r *recording) moment(value gjson.Result) time.Time {
	if value.Num <= 0 {
		return cmp.Or(r.last, epoch)
	}
	at := epoch.Add(millis(value.Num))
	if r.first.IsZero() || at.Before(r.first) {
		r.first = at
	}
	if at.After(r.last) {
		r.last = at
	}
	return at
}

// shift moves every time from the recording's own clock to the wall clock.
func (r *recording) shift(origin time.Duration) {
	r.origin = origin
	move := func(times ...*time.Time) {
		for _, at := range times {
			if !at.IsZero() {
				*at = at.Add(origin)
			}
		}
	}
	move(&r.first, &r.last)
	for _, call := range r.calls {
		move(&call.Start, &call.End)
	}
	for i := range r.console {
		move(&r.console[i].Time)
	}
	for i := range r.events {
		move(&r.events[i].Time)
	}
	for i := range r.pictures {
		move(&r.pictures[i].Time)
	}
	for i := range r.attachments {
		move(&r.attachments[i].Time)
	}
	for _, request := range r.requests {
		move(&request.Start)
	}
	for _, frame := range r.frames {
		for _, snapshot := range frame.snapshots {
			move(&snapshot.Time)
		}
	}
}

func sizeOf(value gjson.Result) Size {
	return Size{int(value.Get("width").Int()), int(value.Get("height").Int())}
}
