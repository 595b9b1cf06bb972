package model

import "time"

// Client is the juju command of one call, as far as its answer depends on that.
//
// Deprecated: it is exported only for Squall's own use.
type Client struct {
	// Controller, Model and UUID are the names by which the caller knows the model.
	Controller, Model, UUID string
	// Start is the caller's time at which the world began.
	Start time.Time
	// Dir is the folder of the caller's relative paths.
	Dir   string
	Stdin []byte
}

// Reply is what a call prints, and its exit code.
//
// Deprecated: it is exported only for Squall's own use.
type Reply struct {
	Stdout, Stderr string
	Code           int
}

// Call is one call of the juju command at a model that is running.
//
// Deprecated: it is exported only for Squall's own use.
type Call struct {
	// Steps holds the words after "juju" of each step to take. A call that only looks has none.
	Steps [][]string
	// Done, if set, is awaited after the steps, for at most Limit.
	Done  func() bool
	Limit time.Duration
	// Reply is called last, with the refusal of a step, if there was one.
	Reply func(refusal error) Reply
}

// Lack is the error for what Juju can do and Squall cannot. Its text names that, such as "juju offer".
//
// Deprecated: it is exported only for Squall's own use.
type Lack string

func (l Lack) Error() string { return "Squall does not model " + string(l) }

// Call reads the words that follow "juju", without --model. It changes nothing.
//
// Deprecated: it is exported only for Squall's own use.
func (m *Model) Call(_ Client, words []string) (Call, error) {
	if _, err := ParseCommand(words); err != nil {
		return Call{}, err
	}
	return Call{Steps: [][]string{words}, Reply: func(refusal error) Reply {
		if refusal != nil {
			return Reply{Stderr: "ERROR " + refusal.Error() + "\n", Code: 1}
		}
		return Reply{}
	}}, nil
}
