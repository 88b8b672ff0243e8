package realapi

import "sync"

// queue carries items from background goroutines to the engine's.
type queue[T any] struct {
	mutex sync.Mutex
	items []T
	// wake is the engine's signal, and arrived is for waits within a call.
	wake, arrived chan struct{}
}

func (q *queue[T]) init(wake chan struct{}) { q.wake, q.arrived = wake, make(chan struct{}, 1) }

func (q *queue[T]) push(item T) {
	q.mutex.Lock()
	q.items = append(q.items, item)
	q.mutex.Unlock()
	for _, signal := range []chan struct{}{q.wake, q.arrived} {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}

func (q *queue[T]) take() []T {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	items := q.items
	q.items = nil
	return items
}

// takeFirst removes the oldest item that is wanted.
func (q *queue[T]) takeFirst(wanted func(T) bool) (item T, found bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for i, item := range q.items {
		if wanted(item) {
			q.items = append(q.items[:i], q.items[i+1:]...)
			return item, true
		}
	}
	return item, false
}
