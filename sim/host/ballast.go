package host

import "os"

// ballast makes the collector wait for more garbage. A run keeps little and allocates much, so it would never rest.
// Its pages are not touched, but the garbage that it allows takes as much.
var ballast []byte //nolint:unused // Being there is its use.

// addBallast leaves a user alone who tunes the collector.
func addBallast() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, 128<<20)
	}
}
