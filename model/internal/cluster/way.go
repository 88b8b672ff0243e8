package cluster

import (
	"regexp"
	"strings"

	"github.com/raysim/raysim/internal/object"
)

// Way is one rule by which a route passes the requests for a host and some paths on to Services.
type Way struct {
	// Object holds the rule, and Via is what clients connect to: a Gateway, or else Object.
	Object, Via object.Ref
	Host        string
	Port        int
	Backends    []Backend
	// Prefix is how the paths that the rule takes begin.
	Prefix string
	// Forward returns what the backends are asked for, if the rule takes a path.
	Forward func(path string) (asked string, takes bool)
	// Redirect, if set, returns where the rule sends a host's clients with the same path, if it takes that host.
	Redirect func(host string) (toHost string, toPort int, takes bool)
	// Obstacle says why the models cannot send requests this way, if they cannot.
	Obstacle string
}

// Backend is a port of a Service, by name or number.
type Backend struct {
	Service object.Ref
	Port    string
}

// LiteralPrefix returns how all that a pattern matches begins.
func LiteralPrefix(pattern string) (prefix string) {
	if compiled, err := regexp.Compile(strings.TrimPrefix(pattern, "^")); err == nil {
		prefix, _ = compiled.LiteralPrefix()
	}
	return prefix
}
