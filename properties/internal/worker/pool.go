package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"
)

// Pool is the workers of one call. They are started as they are needed, and replaced when they end.
type Pool[Request, Answer any] struct {
	test, scratch string
	cores         int
	assignment    Assignment
	// free holds a worker, or nil, for each that is not at work.
	free chan *process
}

// NewPool returns a pool that must be closed. test is the name of the one that makes the call, and cores is
// how many each worker may use.
func NewPool[Request, Answer any](size, cores int, test string, a Assignment) (*Pool[Request, Answer], error) {
	scratch, err := os.MkdirTemp("", "squall")
	if err != nil {
		return nil, err
	}
	p := &Pool[Request, Answer]{test: test, scratch: scratch, cores: cores, assignment: a}
	p.free = make(chan *process, size)
	for range size {
		p.free <- nil
	}
	return p, nil
}

// Do has a worker answer. The error is a [*Death] if the request ended it.
func (p *Pool[Request, Answer]) Do(ctx context.Context, request Request) (answer Answer, err error) {
	data, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	r, err := p.ask(ctx, data)
	// Whoever killed it, as for lack of memory, may well have had no quarrel with this request.
	if death, died := errors.AsType[*Death](err); died && death.Killed {
		r, err = p.ask(ctx, data)
	}
	switch {
	case err != nil:
		return answer, err
	case r.Error != "":
		return answer, errors.New(r.Error)
	}
	return answer, json.Unmarshal(r.Answer, &answer)
}

func (p *Pool[Request, Answer]) ask(ctx context.Context, request json.RawMessage) (r reply, err error) {
	w := <-p.free
	defer func() { p.free <- w }()
	w, err = p.prepare(ctx, w)
	if err != nil {
		return r, err
	}
	r, err = w.ask(ctx, request)
	if r.Failed {
		return r, errors.New("the test failed in a worker process" + w.death().lastWords())
	}
	if ctx.Err() != nil && (err != nil || r.Error != "") {
		return r, ctx.Err()
	}
	return r, err
}

// prepare returns a worker that is ready, or else an error and what is to be kept of one.
func (p *Pool[Request, Answer]) prepare(ctx context.Context, w *process) (*process, error) {
	if ctx.Err() != nil {
		return w, ctx.Err()
	}
	if w == nil || w.hasEnded() {
		c, err := command(p.test, p.scratch, p.cores)
		if err != nil {
			return nil, err
		}
		w, err = start(c, p.assignment)
		if err != nil {
			return nil, err
		}
	}
	if w.ready {
		return w, nil
	}
	_, err := w.receive(ctx)
	if death, died := errors.AsType[*Death](err); died {
		return nil, fmt.Errorf("with SQUALL_JOBS, each worker process runs %s again, and must come to the same call with "+
			"the same Subject. One ended before that, with %s%s", p.test, death.Status, death.lastWords())
	}
	w.ready = err == nil
	return w, err
}

// Close tells the workers to end their test, so that it can clean up. wait gives them some time for that, and then
// kills them.
func (p *Pool[Request, Answer]) Close() (wait func(patience time.Duration)) {
	var workers []*process
	for range cap(p.free) {
		if w := <-p.free; w != nil {
			w.send(order{Quit: true})
			workers = append(workers, w)
		}
	}
	return func(patience time.Duration) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		for _, w := range workers {
			select {
			case <-w.ended:
			case <-ctx.Done():
				w.kill()
			}
		}
		_ = os.RemoveAll(p.scratch) // What stays is in the system's temporary folder.
	}
}
