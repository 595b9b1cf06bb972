// Package host lets code that speaks the Kubernetes HTTP API, and knows nothing of Squall, work in a world.
package host
