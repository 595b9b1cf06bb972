package sandbox

import "time"

// Limits caps what one hook can use. A zero field takes the default.
type Limits struct {
	// Memory (2 GiB), Disk (64 MiB) and Output (1 MiB) are in bytes.
	Memory, Disk, Output int64
	// Time (20 s) is the real time that is spent waiting for the hook.
	Time time.Duration
}
