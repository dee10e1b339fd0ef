package server

import (
	"context"
	"net/http"
	"time"
)

// slots bounds how many do something at once.
type slots chan struct{}

func (s slots) tryTake() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) take(ctx context.Context) error {
	select {
	case s <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s slots) release() { <-s }

// limited turns away a request beyond the limit at once, so that its client can try another server.
func (s *Server) limited(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !s.requests.tryTake() {
			s.refuse(w, r, busy("it is at its limit of %d requests at once", s.limits.Requests))
			return
		}
		defer s.requests.release()
		setDeadline(w, s.limits.Timeout)
		next.ServeHTTP(w, r)
	})
}

// pace is how long an operation may take.
type pace int

const (
	question pace = iota
	transfer
	// job is work on a whole project, which only its admin can start.
	job
)

func (s *Server) timeoutFor(p pace) time.Duration {
	return [...]time.Duration{question: s.limits.Timeout / 10, transfer: s.limits.Timeout, job: 6 * time.Hour}[p]
}

// setDeadline stops a slow client from holding a slot. Writing gets a little longer, to say why.
func setDeadline(w http.ResponseWriter, timeout time.Duration) {
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(timeout))
	_ = connection.SetWriteDeadline(time.Now().Add(timeout + 10*time.Second))
}
