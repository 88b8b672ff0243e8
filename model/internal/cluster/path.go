package cluster

// Path is where a share of the requests to one address goes: on to a pod, or to a failure.
type Path struct {
	// Share is a fraction. The paths of one address sum to 1.
	Share float64
	// Backend groups the paths among which a retry picks again, such as the endpoints of one Service.
	Backend string
	// IP and Port are the pod's, and unset on failure.
	IP   string
	Port int
	// Status is the failure's HTTP status, or 0 where there is no answer.
	Status int
	// Cause says why requests fail, in words that a person can act on. It is empty if they go on to the pod.
	Cause string
}
