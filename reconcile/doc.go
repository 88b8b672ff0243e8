// Package reconcile builds the controllers under test and runs them against a model of the world.
//
// A Builder turns a KubeRay release, or a checkout of any controller-runtime operator, into a binary whose main()
// runs in virtual time. A Group runs such binaries in lockstep with the world's clock.
package reconcile
