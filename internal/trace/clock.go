package trace

import (
	"cmp"
	"math"
	"time"

	"github.com/tidwall/gjson"
)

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

// paintTime prefers the moment at which the browser drew a frame to the later one at which it arrived.
func (r *recording) paintTime(event fields) time.Time {
	arrived := r.moment(event.get("timestamp"))
	drawn := epoch.Add(millis(event.get("frameSwapWallTime").Num) - r.origin)
	if delay := arrived.Sub(drawn); delay > 0 && delay < 5*time.Second {
		return drawn
	}
	return arrived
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
