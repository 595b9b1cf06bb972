package sim

// Contact says that a hosted program called a pod, or tried to.
type Contact struct {
	// Target is "pod/NAME" once a pod has been chosen, and until then the address.
	Target, Call, Outcome string
	// Unreachable says that what was called was not there, or ended during the call.
	Unreachable bool
}

// Type implements [Fact].
func (Contact) Type() string { return "contact" }

func (c Contact) String() string { return c.Target + " " + c.Call + ": " + c.Outcome }
