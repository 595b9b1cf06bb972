// Package conformance holds the simulated cluster to real Kubernetes. It has only tests: they send the
// same random requests to both, and compare all that comes back.
package conformance
