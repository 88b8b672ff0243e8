// Package apiserver is a simulated Kubernetes API server.
package apiserver
