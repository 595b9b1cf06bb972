package model

import (
	"errors"
	"time"

	"github.com/squall/squall/model/internal/cli"
)

// Client is the juju command of one call, as far as its answer depends on that.
//
// Deprecated: it is exported only for Squall's own use.
type Client struct {
	// Controller, Model and UUID are the names by which the caller knows the model.
	Controller, Model, UUID string
	// Version is the release of Juju that it says the model runs.
	Version string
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
	// Lack, if set, takes the place of the rest. It is for what shows only once the steps are taken.
	Lack Lack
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
func (m *Model) Call(client Client, words []string) (Call, error) {
	call, err := m.cli.Call(cli.Caller(client), words)
	if err == nil {
		err = checkSteps(call.Steps)
	}
	if lack, is := errors.AsType[cli.Lack](err); is {
		return Call{}, Lack(lack)
	}
	if err != nil {
		call = cli.Call{Reply: func(error) cli.Reply { return cli.Failure(err) }}
	}
	return Call{Steps: call.Steps, Done: call.Done, Limit: call.Limit, Reply: func(refusal error) Reply {
		r := call.Reply(refusal)
		return Reply{Stdout: r.Stdout, Stderr: r.Stderr, Code: r.Code, Lack: Lack(r.Lack)}
	}}, nil
}

func checkSteps(steps [][]string) error {
	for _, step := range steps {
		commands, err := ParseCommand(step)
		if err != nil {
			return cli.Misuse{Err: err}
		}
		// A scenario passes over a dry run.
		if len(commands) == 0 && len(NotModelled(step)) == 0 {
			return cli.Lack("this form of juju " + step[0])
		}
	}
	return nil
}
