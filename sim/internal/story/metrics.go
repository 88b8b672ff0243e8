package story

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/rayservice"
	"github.com/raysim/raysim/model/history"
)

// Measures are the figures of one service, or of a whole run.
type Measures struct {
	Requests, Failed int64
	// LongestOutage is the longest stretch in which some of the requests sent went on failing.
	LongestOutage   time.Duration
	ClustersCreated int
	// Upgrade is the longest time from a replacement cluster's creation to its promotion, or nil.
	Upgrade       *time.Duration
	PeakGPUs      int64
	PeakMilliCPUs int64

	gpus, milliCPUs int64
	sent            float64
	losses          []history.Loss
}

// Whole turns a fluid count of failed requests into a whole one. Any loss at all is at least one request.
func Whole(count float64) int64 {
	const noise = 1e-6
	if count <= 0 {
		return 0
	}
	return max(1, int64(math.Ceil(count-noise)))
}

// Measure returns the figures of the run, and of each service.
func Measure(record *history.History) (*Measures, map[object.Ref]*Measures) {
	total, services := &Measures{}, map[object.Ref]*Measures{}
	each := func(service object.Ref, update func(*Measures)) {
		update(total)
		if services[service] != nil {
			update(services[service])
		}
	}
	// A cluster that follows a deleted one replaces it as much as one made beside it does.
	created, hadActive := map[object.Ref]time.Duration{}, map[object.Ref]bool{}
	for entry, state := range Replay(record) {
		switch fact := entry.Fact.(type) {
		case history.Write:
			service := state.ServiceOf(fact.Ref)
			if fact.Ref.Kind == object.RayCluster && fact.Verb == history.Created {
				each(service, func(m *Measures) { m.ClustersCreated++ })
				if hadActive[service] {
					created[fact.Ref] = entry.At
				}
			} else if fact.Ref.Kind == object.RayService {
				services[service] = cmp.Or(services[service], &Measures{})
				active := rayservice.Active(fact.After)
				hadActive[service] = (hadActive[service] || active.Name != "") && fact.After != nil && !rayservice.Suspended(fact.After)
				if began, replaces := created[active]; replaces {
					delete(created, active)
					each(service, func(m *Measures) { m.upgraded(entry.At - began) })
				}
			}
		case history.Placement:
			each(state.ServiceOf(fact.Cluster), func(m *Measures) { m.place(fact) })
		case history.TrafficTotal:
			each(fact.Service, func(m *Measures) { m.sent, m.losses = m.sent+fact.Sent, append(m.losses, fact.Losses...) })
		}
	}
	total.sumTraffic()
	total.LongestOutage = 0
	for _, m := range services {
		m.sumTraffic()
		total.LongestOutage = max(total.LongestOutage, m.LongestOutage)
	}
	return total, services
}

func (m *Measures) upgraded(took time.Duration) {
	if m.Upgrade == nil || took > *m.Upgrade {
		m.Upgrade = &took
	}
}

func (m *Measures) place(placement history.Placement) {
	sign := int64(1)
	if placement.Released {
		sign = -1
	}
	m.gpus, m.milliCPUs = m.gpus+sign*placement.GPUs, m.milliCPUs+sign*placement.MilliCPUs
	m.PeakGPUs, m.PeakMilliCPUs = max(m.PeakGPUs, m.gpus), max(m.PeakMilliCPUs, m.milliCPUs)
}

func (m *Measures) sumTraffic() {
	slices.SortStableFunc(m.losses, func(a, b history.Loss) int { return cmp.Compare(a.From, b.From) })
	failed, from, to := 0.0, time.Duration(0), -time.Hour
	for _, loss := range m.losses {
		if failed += loss.Count; loss.From > to+time.Millisecond {
			from = loss.From
		}
		to = max(to, loss.To)
		m.LongestOutage = max(m.LongestOutage, to-from)
	}
	m.Failed = Whole(failed)
	m.Requests = max(int64(math.Round(m.sent)), m.Failed)
}
