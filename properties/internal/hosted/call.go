package hosted

import (
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/squall/squall/properties/internal/worker"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
)

// call is one call of Explore, under a name that is the same in a worker process, which has to come to that call.
type call struct {
	test, name string
	// returned is a [returned] as JSON, once the call has.
	returned json.RawMessage
}

type returned struct {
	Summary *report.Summary
	Error   string
}

// calls holds those of the tests that are running, by name.
var calls = struct {
	sync.Mutex
	byName map[string]*call
}{byName: map[string]*call{}}

// newCall goes by the subject and by the line of code, since specs and tables may come in another order.
func (s *Subject) newCall() *call {
	place := sim.DeriveSeed(0, s.fingerprint())
	for depth := 1; ; depth++ {
		_, file, line, ok := runtime.Caller(depth)
		if !ok {
			break
		}
		place = sim.DeriveSeed(place, fmt.Sprint(file, line))
	}
	calls.Lock()
	defer calls.Unlock()
	c := &call{test: s.t.Name()}
	for n := 0; c.name == "" || calls.byName[c.name] != nil; n++ {
		c.name = fmt.Sprintf("%x-%d", place, n)
	}
	calls.byName[c.name] = c
	s.t.Cleanup(func() {
		calls.Lock()
		defer calls.Unlock()
		delete(calls.byName, c.name)
	})
	return c
}

func (c *call) keep(summary *report.Summary, err error) {
	r := returned{Summary: summary}
	if err != nil {
		r.Error = err.Error()
	}
	calls.Lock()
	defer calls.Unlock()
	c.returned, _ = json.Marshal(r) // A summary always encodes.
}

// assignment has what the calls of this test, and of those around it, have returned so far.
func (c *call) assignment() worker.Assignment {
	calls.Lock()
	defer calls.Unlock()
	a := worker.Assignment{Call: c.name, Earlier: map[string]json.RawMessage{}}
	for name, other := range calls.byName {
		if other.returned != nil && strings.HasPrefix(c.test+"/", other.test+"/") {
			a.Earlier[name] = other.returned
		}
	}
	return a
}

// asWorker does not return from the call that this process is to serve. Any other makes no run, and returns what it did
// in the parent, so that the test takes the same course.
func (e *exploration) asWorker(a *worker.Assignment) (*report.Summary, error) {
	if e.call.name == a.Call {
		e.serve()
		e.t.SkipNow()
	}
	data, made := a.Earlier[e.call.name]
	if !made {
		return report.New(e.settings.Seed), nil
	}
	var r returned
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, err
	}
	if r.Error != "" {
		return r.Summary, errors.New(r.Error)
	}
	return r.Summary, nil
}
