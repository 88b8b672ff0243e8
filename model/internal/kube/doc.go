// Package kube models the parts of Kubernetes around the API server: nodes, the scheduler, kubelets, Jobs, quota,
// garbage collection, endpoints and kube-proxy.
//
// It leaves out preemption, pod affinity, topology spread, volumes, node autoscaling, gang schedulers, network
// policy, and every workload controller but Job's. Only a pod's first container has a life of its own; the others
// start and stop with it.
package kube
