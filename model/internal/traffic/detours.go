package traffic

import (
	"slices"
	"strings"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/model/internal/cluster"
)

// This file follows clients whose requests a route redirects or rewrites.

// forward returns what a way asks its backends for, if no more specific rule takes the path from it.
func (at address) forward(way cluster.Way, path string, ways []cluster.Way) (asked string, takes bool) {
	way.Host = at.gateway.Host
	asked, takes = way.Forward(path)
	return asked, takes && way.Via == at.via && way.Port == at.gateway.Port && !shadowed(way, path, ways)
}

// isRedirected reports whether an address sends its clients on to another that serves them, as from HTTP to HTTPS.
func (at address) isRedirected(entrances []entrance, ways []cluster.Way) bool {
	return slices.ContainsFunc(ways, func(way cluster.Way) bool {
		if way.Redirect == nil {
			return false
		}
		to, takesHost := at, false
		to.gateway.Host, to.gateway.Port, takesHost = way.Redirect(at.gateway.Host)
		_, takesPath := at.forward(way, at.path, ways)
		return takesHost && takesPath && to != at && slices.ContainsFunc(entrances, func(other entrance) bool { return other.address == to })
	})
}

// noteDiversion finds an edit after which a client's path reaches Serve as another. The source's own requests may not
// show that, since an application is taken to answer every path under its prefix.
func (s *source) noteDiversion(service object.Object, ways []cluster.Way) {
	m, below := s.model, strings.TrimSuffix(s.address.path, "/")+"/below"
	for _, path := range []string{below, s.address.path} {
		for _, way := range ways {
			asked, takes := s.address.forward(way, path, ways)
			if !takes || way.Host != s.address.gateway.Host || way.Obstacle != "" || !m.leads(way, service) {
				continue
			}
			asked = strings.TrimSuffix(asked, "/")
			first, known := s.forwarded[path]
			if found := (history.DivertedPath{Object: way.Object, Path: s.address.path}); !known || !s.sending {
				s.forwarded[path] = asked
			} else if asked != first && !slices.Contains(m.diverted, found) {
				m.diverted = append(m.diverted, found)
			}
			break
		}
	}
}

// Diverted lists the clients' paths that an edit had a route forward differently.
func (m *Model) Diverted() []history.DivertedPath { return m.diverted }
