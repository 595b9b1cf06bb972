package model

import (
	"errors"

	"github.com/squall/squall/model/internal/cli"
)

// These are the parts of a call of the juju command.
//
// Deprecated: it is exported only for Squall's own use.
type (
	// Client is the command's side of it.
	Client = cli.Caller
	// Call is what it does at a model that is running.
	Call = cli.Call
	// Reply is what it prints.
	Reply = cli.Reply
	// Lack is the error for what Juju can do and Squall cannot.
	Lack = cli.Lack
)

// Call reads the words that follow "juju", without --model. It changes nothing.
//
// Deprecated: it is exported only for Squall's own use.
func (m *Model) Call(client Client, words []string) (Call, error) {
	call, err := m.cli.Call(client, words)
	if err == nil {
		err = checkSteps(call.Steps)
	}
	if lack, is := errors.AsType[Lack](err); is {
		return Call{}, lack
	}
	if err != nil {
		call = Call{Reply: func(error) Reply { return cli.Failure(err) }}
	}
	return call, nil
}

func checkSteps(steps [][]string) error {
	for _, step := range steps {
		commands, err := ParseCommand(step)
		if err != nil {
			return cli.Misuse{Err: err}
		}
		// A scenario passes over a dry run.
		if len(commands) == 0 && len(NotModelled(step)) == 0 {
			return Lack("this form of juju " + step[0])
		}
	}
	return nil
}
