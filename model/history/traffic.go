package history

import (
	"fmt"
	"time"

	"github.com/raysim/raysim/internal/object"
)

// Source identifies a stream of requests.
type Source struct {
	// Index is the source's place among the run's sources.
	Index   int
	Service object.Ref
}

// TrafficChanged is a source starting, changing its rate, or coming to rest.
type TrafficChanged struct {
	Source
	RPS float64
	// Via is the Service or Gateway that clients connect to. It is zero at rest.
	Via object.Ref
}

func (t TrafficChanged) String() string {
	if t.Via.Name == "" {
		return fmt.Sprintf("traffic to %s rests", t.Service.Short())
	}
	return fmt.Sprintf("traffic to %s runs at %g rps through %s", t.Service.Short(), t.RPS, t.Via)
}

// TrafficTotal is all that one source sent. It is recorded as the run ends.
type TrafficTotal struct {
	Source
	// Sent is fractional, as are the counts of Losses: traffic is a fluid.
	Sent   float64
	Losses []Loss
}

// Loss is requests that failed for one cause, having been sent between From and To.
type Loss struct {
	From, To time.Duration
	Count    float64
	Cause    string
}

func (t TrafficTotal) String() string {
	text := fmt.Sprintf("%s was sent %.2f requests", t.Service.Short(), t.Sent)
	for _, loss := range t.Losses {
		text += fmt.Sprintf("; %.2f failed from %s to %s", loss.Count, loss.From, loss.To)
	}
	return text
}
