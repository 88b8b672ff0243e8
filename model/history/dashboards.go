package history

import (
	"fmt"
	"strings"

	"github.com/raysim/raysim/internal/object"
)

// DashboardsExpected opens a run in which every running cluster's dashboard is meant to be exposed.
type DashboardsExpected struct {
	// OAuth means that none may be reached without a login.
	OAuth bool
}

func (d DashboardsExpected) String() string {
	return fmt.Sprintf("dashboards are to be exposed, with OAuth: %t", d.OAuth)
}

// DashboardChanged is how a cluster's dashboard is reached from outside, from now on.
type DashboardChanged struct {
	Cluster object.Ref
	// Running means that the head is ready, and that the cluster is neither suspended nor being deleted.
	Running   bool
	Entrances []Entrance
}

// Entrance is a way into the cluster that is meant for a RayCluster, or leads to its head.
type Entrance struct {
	// Object is a Route, an Ingress, an HTTPRoute, or a Service or head pod that is open to the outside.
	Object object.Ref
	// Address is a host and a path, where the object has them.
	Address string
	// Authenticated means that a request passes the OAuth proxy.
	Authenticated bool
	// Problem says where a request stops. It is empty if one reaches the dashboard.
	Problem string
}

func (e Entrance) String() string {
	if e.Address == "" {
		return e.Object.String()
	}
	return fmt.Sprintf("%s (%s)", e.Address, e.Object)
}

func (d DashboardChanged) String() string {
	var open []string
	for _, entrance := range d.Entrances {
		if entrance.Problem == "" && entrance.Authenticated {
			open = append(open, entrance.String()+" behind OAuth")
		} else if entrance.Problem == "" {
			open = append(open, entrance.String())
		}
	}
	state := "is at " + strings.Join(open, " and ")
	if !d.Running {
		state = "is not running"
	} else if len(open) == 0 {
		state = "cannot be reached from outside"
	}
	return fmt.Sprintf("the dashboard of %s %s", d.Cluster, state)
}
