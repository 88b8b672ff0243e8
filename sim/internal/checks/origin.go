package checks

import (
	"fmt"
	"slices"

	"github.com/raysim/raysim/internal/object"
	"github.com/raysim/raysim/internal/words"
	"github.com/raysim/raysim/model/history"
	"github.com/raysim/raysim/sim/internal/story"
)

// serveVariables shorten Ray's timeouts so that Serve fails over in seconds. KubeRay sets them on a service's pods.
var serveVariables = []string{"RAY_SERVE_KV_TIMEOUT_S", "RAY_gcs_server_request_timeout_seconds", "RAY_timeout_ms_task_wait_for_death_info"}

func originLabels(r *run) Outcome {
	var violations []Violation
	reported := map[object.Ref]bool{}
	report := func(key object.Ref, violation Violation) {
		if !reported[key] {
			reported[key] = true
			violations = append(violations, violation)
		}
	}
	seen := false
	for entry, state := range story.Replay(r.history) {
		write, _ := entry.Fact.(history.Write)
		if write.Verb != history.Created && write.Verb != history.Updated {
			continue
		}
		service, ofService := write.After.Owner(object.RayService)
		cluster, _ := write.After.Owner(object.RayCluster)
		switch kind := write.Ref.Kind; {
		case ofService && (kind == object.RayCluster || kind == object.Service):
			seen = true
			if write.After.Label("ray.io/originated-from-crd") != "RayService" || write.After.Label("ray.io/originated-from-cr-name") != service.Name {
				report(write.Ref, Violation{
					At: entry.At, Object: write.Ref, Expected: "the labels to name " + service.String(),
					Seen: write.Ref.String() + " lacks the ray.io/originated-from-* labels",
				})
			}
		case kind == object.Pod && write.Verb == history.Created && state.ServiceOf(cluster).Name != "":
			env := write.After.List("spec", "containers")[0].List("env")
			missing := slices.DeleteFunc(slices.Clone(serveVariables), func(name string) bool {
				return slices.ContainsFunc(env, func(variable object.Object) bool { return variable.Text("name") == name })
			})
			if len(missing) > 0 {
				report(cluster.Sibling(object.Pod, cluster.Name), Violation{
					At: entry.At, Object: write.Ref, Expected: "a service's pods to have the Serve environment variables",
					Seen: fmt.Sprintf("the pods of %s lack %s", cluster, words.List(missing, len(missing))),
				})
			}
		}
	}
	if !seen {
		return skipped("no RayService had a cluster")
	}
	return judged(violations, "clusters, Services and pods carry their origin")
}
