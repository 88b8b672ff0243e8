apiVersion: raysim/v1
kind: Scenario
description: A RayService upgrade moves the dashboard to a new address, because Routes are named after the cluster.
cluster: {platform: openshift}
addons:
  - {name: dashboard-exposure, behavior: recommended}
manifests: [manifests/ranker.yaml]
steps:
  - wait: ready
  - let: {old: 'objects("route")[0].spec.host'}
  - rollout: ranker
  - wait: settled
  - assert: size(objects("route")) == 1 && objects("route")[0].spec.host != old
  - assert: present("route/ray-dashboard-" + service.status.activeServiceStatus.rayClusterName)
