package record

import (
	"runtime"
	"sync"
)

// Queue records attempts on several cores, but those of one test one after another, in the order given:
// the store shares data between consecutive attempts of a test.
type Queue struct {
	slots   chan struct{}
	latest  map[string]chan struct{} // closed when the test's last job so far is done
	running sync.WaitGroup
}

// NewQueue bounds the jobs that run at once, and so the memory that they take.
func NewQueue() *Queue {
	const most = 4
	return &Queue{slots: make(chan struct{}, min(runtime.GOMAXPROCS(0), most)), latest: map[string]chan struct{}{}}
}

// Go runs job after the earlier jobs of the same test. It does not wait. Call it from one goroutine.
func (q *Queue) Go(test string, job func()) {
	previous, done := q.latest[test], make(chan struct{})
	q.latest[test] = done
	q.running.Go(func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		q.slots <- struct{}{}
		defer func() { <-q.slots }()
		job()
	})
}

// Wait returns when every job is done.
func (q *Queue) Wait() { q.running.Wait() }
