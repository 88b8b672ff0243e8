package serve

import (
	"encoding/json"
	"net/http"
	"strconv"
)

// The statuses of applications and deployments.
const (
	Running      = "RUNNING"
	Deploying    = "DEPLOYING"
	DeployFailed = "DEPLOY_FAILED"
	Unhealthy    = "UNHEALTHY"
	Deleting     = "DELETING"
	healthy      = "HEALTHY"
	updating     = "UPDATING"
	upscaling    = "UPSCALING"
	downscaling  = "DOWNSCALING"
)

// Details is the part of Serve's status document that the model keeps.
type Details struct {
	Applications   map[string]AppDetails `json:"applications"`
	TargetCapacity *float64              `json:"target_capacity"`
}

// AppDetails is an application's status.
type AppDetails struct {
	Name        string                       `json:"name"`
	Status      string                       `json:"status"`
	Message     string                       `json:"message"`
	RoutePrefix string                       `json:"route_prefix,omitempty"`
	Deployments map[string]DeploymentDetails `json:"deployments"`
}

// DeploymentDetails is a deployment's status.
type DeploymentDetails struct {
	Name              string           `json:"name"`
	Status            string           `json:"status"`
	Message           string           `json:"message"`
	TargetNumReplicas int              `json:"target_num_replicas"`
	Replicas          []ReplicaDetails `json:"replicas"`
}

// ReplicaDetails is a replica's status.
type ReplicaDetails struct {
	ID    string `json:"replica_id"`
	State string `json:"state"`
}

// Get handles GET /api/serve/applications/.
func (c *Controller) Get() (status int, body []byte) {
	if c.down {
		return http.StatusServiceUnavailable, []byte("the Serve controller is unavailable")
	}
	details := Details{Applications: map[string]AppDetails{}}
	if c.capacity.capped {
		details.TargetCapacity = &c.capacity.percent
	}
	for _, app := range c.apps {
		shown := AppDetails{Name: app.Name, RoutePrefix: app.route, Deployments: map[string]DeploymentDetails{}}
		shown.Status, shown.Message = app.Status()
		for _, d := range app.Deployments() {
			if app.dropped || app.building.Pending() || app.buildError != "" {
				break
			}
			replicas := make([]ReplicaDetails, len(d.replicas))
			for i, replica := range d.replicas {
				replicas[i] = ReplicaDetails{ID: strconv.Itoa(replica.id), State: string(replica.state)}
			}
			shown.Deployments[d.Name()] = DeploymentDetails{
				Name: d.Name(), Status: d.status, Message: d.message(), TargetNumReplicas: d.target, Replicas: replicas,
			}
		}
		details.Applications[app.Name] = shown
	}
	body, _ = json.Marshal(details)
	return http.StatusOK, body
}
