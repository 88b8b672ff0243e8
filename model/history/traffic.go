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
	// Via is the Service, Gateway, Ingress or Route that clients connect to. It is zero at rest.
	Via object.Ref
	// App is the application that the requests are meant for, if the Serve config has one.
	App string
	// URL is the host and path, for any source but an entry's main one.
	URL string
	// Added is set for a source whose application or way in came with an edit.
	Added bool
}

func (t TrafficChanged) String() string {
	to := t.Service.Short()
	if t.URL != "" {
		to += " at " + t.URL
	}
	if t.Via.Name == "" {
		return fmt.Sprintf("traffic to %s rests", to)
	}
	return fmt.Sprintf("traffic to %s runs at %.6g rps through %s", to, t.RPS, t.Via)
}

// TrafficTotal is all that one source sent. It is recorded as the run ends.
type TrafficTotal struct {
	Source
	// Sent is fractional, as are the counts of Losses: traffic is a fluid.
	Sent   float64
	Losses []Loss
	// Hidden counts the requests that failed, and then succeeded when their client retried.
	Hidden float64
	// Waits counts the requests that reached an application's queue by how long they stayed there, shortest first.
	Waits []Wait
	// Added is as in TrafficChanged.
	Added bool
}

// Wait is requests that queued equally long, until they ran or timed out.
type Wait struct {
	Delay time.Duration
	Count float64
}

// Overload is a deployment that gets more requests than it can serve, with no relief on its way.
type Overload struct {
	Service, Cluster object.Ref
	App, Deployment  string
	// RPS arrive each second, and Capacity can be served, with Slots running at once.
	RPS, Capacity float64
	Slots         int
	// Limit says why there are no more replicas.
	Limit string
}

// UnfollowedWay is a route or Service of the user's own that leads to a RayService, and by which no request was sent.
type UnfollowedWay struct {
	Object, Service object.Ref
	// Why is a clause about Object, as in "it is an ExternalName Service".
	Why string
}

// DivertedPath is what clients ask a route of the user's own for, which an edit has it forward as another path.
type DivertedPath struct {
	Object object.Ref
	Path   string
}

// Loss is requests that failed for one cause, having been sent between From and To.
type Loss struct {
	From, To time.Duration
	Count    float64
	Cause    string
}

func (t TrafficTotal) String() string {
	text := fmt.Sprintf("%s was sent %.2f requests", t.Service.Short(), t.Sent)
	if t.Hidden > 0 {
		text += fmt.Sprintf("; retries hid %.2f failures", t.Hidden)
	}
	for _, loss := range t.Losses {
		text += fmt.Sprintf("; %.2f failed from %s to %s", loss.Count, loss.From, loss.To)
	}
	return text
}
