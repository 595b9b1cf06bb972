// The runtime's hook is linked to this path.
module github.com/squall/squall/sim/host

go 1.26.0
