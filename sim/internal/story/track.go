package story

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/raysim/raysim/model/history"
)

// MostPoints bounds the length of a track in a Series.
const MostPoints = 400

// Track is a value over time. Each value holds until the next, and the zero value before the first.
type Track[V cmp.Ordered] struct {
	At     []time.Duration
	Values []V
}

func (t *Track[V]) last() (value V) {
	if n := len(t.Values); n > 0 {
		value = t.Values[n-1]
	}
	return value
}

// set keeps only the last value of each millisecond, which is as fine as reports go.
func (t *Track[V]) set(at time.Duration, value V) {
	at = at.Round(time.Millisecond)
	if n := len(t.At); n > 0 && t.At[n-1] == at {
		t.At, t.Values = t.At[:n-1], t.Values[:n-1]
	}
	if value != t.last() {
		t.At, t.Values = append(t.At, at), append(t.Values, value)
	}
}

// Thinned returns at most MostPoints. Of each equal slice of time it keeps the first, least, greatest and last
// values, so that no spike is lost and quiet stretches stay exact.
func (t *Track[V]) Thinned() Track[V] {
	if len(t.At) <= MostPoints {
		return *t
	}
	var thin Track[V]
	width := (t.At[len(t.At)-1]-t.At[0])/(MostPoints/4) + 1
	for from := 0; from < len(t.At); {
		to, _ := slices.BinarySearch(t.At, t.At[from]+width)
		values := t.Values[from:to]
		keep := []int{0, slices.Index(values, slices.Min(values)), slices.Index(values, slices.Max(values)), len(values) - 1}
		slices.Sort(keep)
		for _, i := range slices.Compact(keep) {
			thin.set(t.At[from+i], values[i])
		}
		from = to
	}
	return thin
}

// change is a rise or fall in a rate.
type change struct {
	at time.Duration
	by float64
}

// accumulate sums changes, to a millionth, so that what rose and fell again is exactly zero.
func accumulate(changes []change) (track Track[float64]) {
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.at, b.at) })
	sum := 0.0
	for _, change := range changes {
		sum += change.by
		track.set(change.at, rounded(max(sum, 0)))
	}
	return track
}

func rounded(value float64) float64 { return math.Round(value*1e6) / 1e6 }

// joinFlickers joins brief losses that follow each other closely. An overloaded service loses a few requests many
// times a second, which should read as a share of the traffic and not as so many total outages.
func joinFlickers(losses []history.Loss) (joined []history.Loss) {
	const closely = time.Second
	losses = slices.SortedStableFunc(slices.Values(losses), func(a, b history.Loss) int { return cmp.Compare(a.From, b.From) })
	flickering := time.Duration(0)
	for i := 1; i < len(losses); i++ {
		if gap := losses[i].From - losses[i-1].From; gap <= closely {
			flickering += gap
		}
	}
	longest := max(2*closely, flickering/(MostPoints/4))
	for _, loss := range losses {
		if len(joined) > 0 {
			last := &joined[len(joined)-1]
			if isClose := loss.From-last.To <= closely && loss.To-loss.From <= closely; isClose && max(last.To, loss.To)-last.From <= longest {
				last.To, last.Count = max(last.To, loss.To), last.Count+loss.Count
				continue
			} else if isClose && last.To-last.From <= longest {
				last.To = max(last.To, loss.From)
			}
		}
		joined = append(joined, loss)
	}
	return joined
}
