// Package worker has copies of a test binary work for one of its tests.
//
// A test's closures cannot be sent to another process. So each copy runs the same test until it comes to the same
// call, and serves requests from there. They arrive on its standard input, whose end is the end of the worker: so none
// outlives its parent, however that dies.
package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"sync"
)

const (
	role = "SQUALL_WORKER"
	// mark begins a line that is a reply. A logger that took hold of standard output early may write others.
	mark = "\x00squall "
	// gcPercent trades memory for the time of the collector, which has no idle core to run on beside other workers.
	gcPercent = 400
)

// Assignment tells a worker where in its test to serve.
type Assignment struct {
	Call string
	// Earlier holds what the test's earlier calls returned, so that the worker need not make them again.
	Earlier map[string]json.RawMessage
}

// order is a message to a worker. It has one field set.
type order struct {
	Assignment *Assignment     `json:",omitempty"`
	Request    json.RawMessage `json:",omitempty"`
	Cancel     bool            `json:",omitempty"`
	Quit       bool            `json:",omitempty"`
}

// reply is a message from a worker. Its first is empty, and says that it is ready.
type reply struct {
	Answer json.RawMessage `json:",omitempty"`
	Error  string          `json:",omitempty"`
	// Spent says that the worker must get no more requests. Failed says that this is because its test has failed.
	Spent, Failed bool
}

type task struct {
	ctx     context.Context
	request json.RawMessage
}

// parent is a worker's link to the process that started it.
type parent struct {
	assignment func() *Assignment
	tasks      chan task
	replies    *os.File
}

// link is nil unless this process is a worker.
var link = connect()

func connect() *parent {
	if os.Getenv(role) == "" {
		return nil
	}
	_ = os.Unsetenv(role) // What the test starts is no worker. This fails only for a bad name.
	assignments := make(chan *Assignment, 1)
	p := &parent{
		assignment: sync.OnceValue(func() *Assignment { return <-assignments }),
		tasks:      make(chan task, 1), replies: os.Stdout,
	}
	go p.listen(json.NewDecoder(os.Stdin), assignments)
	os.Stdin, _ = os.Open(os.DevNull) // Reading a nil file is an error, which will do as well.
	os.Stdout = os.Stderr
	return p
}

// listen never waits for the rest of the process, which may be stuck.
func (p *parent) listen(orders *json.Decoder, assignments chan<- *Assignment) {
	cancel := func() {}
	for {
		var o order
		if err := orders.Decode(&o); err != nil {
			os.Exit(1)
		}
		cancel()
		switch {
		case o.Assignment != nil:
			assignments <- o.Assignment
		case o.Request != nil:
			ctx, stop := context.WithCancel(context.Background())
			cancel = stop
			p.tasks <- task{ctx, o.Request}
		case o.Quit:
			close(p.tasks)
		}
	}
}

func (p *parent) send(r reply) {
	data, _ := json.Marshal(r)                            // It holds only text and JSON.
	_, _ = fmt.Fprintf(p.replies, "\n%s%s\n", mark, data) // If the parent has gone, listen ends the process.
}

// Assigned returns nil unless this process is a worker.
func Assigned() *Assignment {
	if link == nil {
		return nil
	}
	return link.assignment()
}

// Serve answers requests until the parent has no more. A worker that handle calls spent gets none after that.
// testFailed is asked after each, since a t.Error in a worker would otherwise be lost.
func Serve[Request, Answer any](
	handle func(context.Context, Request) (answer Answer, spent bool, err error), testFailed func() bool,
) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	answer := func(t task) (data json.RawMessage, spent bool, err error) {
		var request Request
		if err := json.Unmarshal(t.request, &request); err != nil {
			return nil, false, err
		}
		value, spent, err := handle(t.ctx, request)
		if err != nil {
			return nil, spent, err
		}
		data, err = json.Marshal(value)
		return data, spent, err
	}
	failedBefore := testFailed()
	link.send(reply{})
	for t := range link.tasks {
		data, spent, err := answer(t)
		r := reply{Answer: data, Failed: !failedBefore && testFailed()}
		r.Spent = spent || r.Failed
		if err != nil {
			r.Error = err.Error()
		}
		link.send(r)
	}
}
