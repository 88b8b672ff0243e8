package spec

// GatewayClass is a Gateway controller: a profile, with any of its fields changed.
type GatewayClass struct {
	Name    string `json:"name" doc:"The GatewayClass's name."`
	Profile string `json:"profile,omitempty" enum:"istio,envoy-gateway,gke,traefik,contour,contour-static,none" doc:"The implementation to model. Default: istio."`
	Gateway string `json:"gateway,omitempty" doc:"The one Gateway that the controller programs, as namespace/name. Required by contour-static."`
}
