package hosted

import "github.com/squall/squall/properties/internal/judge"

// noSockets has nothing to watch in the trace: it shows as a clock that does not move.
var noSockets = judge.Invariant{
	Name:    "no-sockets",
	Promise: "The controller waits only for the cluster, its pods' stand-ins and time, since nothing else can be simulated",
}
