package cluster

import (
	"container/list"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/clock"
)

// Activity is something that a model is in the middle of. A run is not settled while there is one.
type Activity struct {
	Object object.Ref
	// What completes a sentence that starts with the object, as in "is starting".
	What string
	// Retry marks what is not progress: another try at what has failed, or the housekeeping that follows any try.
	Retry bool
	// Since is set by Env.
	Since time.Duration
}

// Work is the set of activities under way. The zero value is empty.
type Work struct {
	tasks       list.List
	progressing int
	begun       int
	expected    time.Duration
}

// Activities lists what is under way, oldest first.
func (w *Work) Activities() []Activity {
	var activities []Activity
	for element := w.tasks.Front(); element != nil; element = element.Next() {
		activities = append(activities, element.Value.(*Task).activity)
	}
	return activities
}

// Idle reports whether nothing is under way.
func (w *Work) Idle() bool { return w.tasks.Len() == 0 }

// Progressing reports whether anything but a retry is under way.
func (w *Work) Progressing() bool { return w.progressing > 0 }

// Begun counts the activities ever begun, retries aside.
func (w *Work) Begun() int { return w.begun }

// Expect notes a wait that ends by itself at that time. A run may settle during it, but is not stuck.
func (w *Work) Expect(until time.Duration) { w.expected = max(w.expected, until) }

// Expected returns the latest time given to Expect.
func (w *Work) Expected() time.Duration { return w.expected }

func (w *Work) add(activity Activity) *Task {
	task := &Task{work: w, activity: activity}
	task.element = w.tasks.PushBack(task)
	if !activity.Retry {
		w.progressing++
		w.begun++
	}
	return task
}

// Task is an activity under way. A nil Task is a finished one.
type Task struct {
	work     *Work
	activity Activity
	element  *list.Element
	timer    *clock.Timer
}

// Pending reports whether the task is still under way.
func (t *Task) Pending() bool { return t != nil && t.element != nil }

// Stop ends the task without running what was to follow.
func (t *Task) Stop() {
	if !t.Pending() {
		return
	}
	t.timer.Stop()
	t.work.tasks.Remove(t.element)
	t.element = nil
	if !t.activity.Retry {
		t.work.progressing--
	}
}
