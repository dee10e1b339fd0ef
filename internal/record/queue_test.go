package record

import (
	"fmt"
	"slices"
	"sync"
	"testing"
)

func TestQueueKeepsEachTestInOrder(t *testing.T) {
	var mu sync.Mutex
	done := map[string][]int{}
	queue := NewQueue()
	for i := range 300 {
		test := fmt.Sprint("test ", i%3)
		queue.Go(test, func() {
			mu.Lock()
			defer mu.Unlock()
			done[test] = append(done[test], i)
		})
	}
	queue.Wait()
	for test, order := range done {
		if len(order) != 100 || !slices.IsSorted(order) {
			t.Errorf("%s ran as %v", test, order)
		}
	}
}

func TestQueueRunsDifferentTestsAtOnce(t *testing.T) {
	queue := NewQueue()
	if cap(queue.slots) < 2 {
		t.Skip("one core")
	}
	meeting, met := make(chan bool), false
	queue.Go("one", func() { meeting <- true })
	queue.Go("another", func() { met = <-meeting })
	if queue.Wait(); !met {
		t.Error("the two did not meet")
	}
}
