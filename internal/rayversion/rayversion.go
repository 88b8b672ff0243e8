// Package rayversion is the one table of how Ray's releases differ.
package rayversion

import "time"

// Behaviour is what the models need to know of a Ray release. Its zero value is Ray 2.52.
type Behaviour struct {
	// AutoscalerV1 is whether the autoscaler is version 1, which waits for a pod for ever, unless the cluster asks for version 2.
	AutoscalerV1 bool
	// AutoscalerNeedsCPULimit is whether the autoscaler crashes on a group that has a CPU request, but no limit or num-cpus.
	AutoscalerNeedsCPULimit bool
	// AutoscalerFollowsHead is whether the autoscaler works again after the head's Ray container has restarted.
	AutoscalerFollowsHead bool
	// AutoscalerDropsNeededNodes is whether the autoscaler removes an idle node that a waiting replica needs.
	AutoscalerDropsNeededNodes bool
	// JoinTimeout replaces the five minutes for which version 2 of the autoscaler waits for a pod, unless it is 0.
	JoinTimeout time.Duration
	// DrainOnSIGTERM is for how long at most a node drains before it stops.
	DrainOnSIGTERM time.Duration

	// EarlyConfig is whether a Serve config lacks what Unknown lists.
	EarlyConfig bool
	// ExternalScaler is whether an application accepts external_scaler_enabled.
	ExternalScaler bool
	// TarArchives is whether a runtime_env takes a .tar.gz.
	TarArchives bool

	// AutoscalingKeepsReplicas is whether a deployment can gain or lose its autoscaling_config without a restart.
	AutoscalingKeepsReplicas bool
	// TimeoutEditsSpareReplicas is whether new health check settings, or a new graceful_shutdown_timeout_s, reconfigure no replica.
	TimeoutEditsSpareReplicas bool
	// AutoscalesDuringImport is whether Serve's autoscaler goes on during an import, and after a failed one.
	AutoscalesDuringImport bool
	// ServesAfterFailedStart is whether old replicas still get requests once Serve has given up on a new constructor.
	ServesAfterFailedStart bool
	// RollingUpdatePercentage is whether a deployment accepts rolling_update_percentage.
	RollingUpdatePercentage bool

	// LabelSelector is whether ray_actor_options accepts label_selector.
	LabelSelector bool
	// LLMTargetOngoingRequests replaces Serve's default target_ongoing_requests for an LLM, unless it is 0.
	LLMTargetOngoingRequests float64
	// LLM is in no row of the table, since it follows from the version itself.
	LLM LLM
}

// Release is a row of the table.
type Release struct {
	Version   Version
	Behaviour Behaviour
}

// Default is taken for a cluster that does not say which Ray it runs.
var Default = Version{2, 52}

// Releases returns the table, oldest first.
func Releases() []Release {
	v39 := Behaviour{AutoscalerV1: true, AutoscalerNeedsCPULimit: true, AutoscalingKeepsReplicas: true, ServesAfterFailedStart: true}
	v39.AutoscalerDropsNeededNodes, v39.AutoscalesDuringImport, v39.EarlyConfig = true, true, true
	v39.TimeoutEditsSpareReplicas = true

	v54 := Behaviour{JoinTimeout: time.Hour, LabelSelector: true, LLMTargetOngoingRequests: 1e9, ExternalScaler: true}

	// Ray's pull requests 60860 and 62160. That 2.56 is the first release with them is assumed from their dates.
	v56 := v54
	v56.AutoscalerFollowsHead, v56.RollingUpdatePercentage = true, true
	// Assumed, so as to raise no false alarm. Such an archive is also a blind spot.
	v56.TarArchives = true

	// Ray's pull requests 64454 and 64636.
	v57 := v56
	v57.DrainOnSIGTERM, v57.TimeoutEditsSpareReplicas = 30*time.Second, true

	return []Release{{Version{2, 39}, v39}, {Default, Behaviour{}}, {Version{2, 54}, v54}, {Version{2, 56}, v56}, {Version{2, 57}, v57}}
}

// Nearest returns the row that stands for a version. Of two that are as near, it is the older.
func Nearest(version Version) Release {
	releases := Releases()
	nearest := releases[0]
	for _, release := range releases {
		if version.Distance(release.Version) < version.Distance(nearest.Version) {
			nearest = release
		}
	}
	return nearest
}

// reach is how many releases a row stands for on either side. It just covers the gap between 2.39 and 2.52.
const reach = 6

// IsFarOff reports whether even the nearest row is too far from the version to stand for it.
func (v Version) IsFarOff() bool { return v.Distance(Nearest(v).Version) > reach }
