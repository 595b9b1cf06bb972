package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"
)

const (
	// cancelPatience is how long a worker gets to give up a request.
	cancelPatience = time.Second
	// keptOutput is enough for the stacks of all goroutines, which follow the cause of some crashes.
	keptOutput = 4 << 20
	shownLines = 30
)

// Death is the error of a request during which its worker ended.
type Death struct {
	// Status is as in "exit status 2". Killed says that a signal from outside did it.
	Status string
	Killed bool
	// Output is what the worker printed during the request.
	Output string
}

func (d *Death) Error() string { return "a worker process ended with " + d.Status + d.lastWords() }

// LastLines returns the end of the output.
func (d *Death) LastLines() string {
	lines := strings.Split(strings.TrimSpace(d.Output), "\n")
	return strings.Join(lines[max(0, len(lines)-shownLines):], "\n")
}

func (d *Death) lastWords() string {
	if d.LastLines() == "" {
		return ""
	}
	return ". Its last output was:\n    " + strings.ReplaceAll(d.LastLines(), "\n", "\n    ")
}

// process is one worker, as its parent sees it.
type process struct {
	command *exec.Cmd
	orders  io.Writer
	replies replies
	output  output
	ready   bool
	// ended is closed when it has, and all that it wrote has been read.
	ended chan struct{}
}

func start(c *exec.Cmd, a Assignment) (*process, error) {
	p := &process{command: c, replies: replies{read: make(chan reply, 1)}, ended: make(chan struct{})}
	// What the test has started may hold on to the worker's output.
	c.Stdout, c.Stderr, c.WaitDelay = &p.replies, &p.output, time.Second
	var err error
	p.orders, err = c.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := c.Start(); err != nil {
		return nil, fmt.Errorf("starting a worker process: %w", err)
	}
	go func() {
		defer close(p.ended)
		_ = c.Wait() // ProcessState says how it ended.
	}()
	p.send(order{Assignment: &a})
	return p, nil
}

func (p *process) send(o order) {
	_ = json.NewEncoder(p.orders).Encode(o) // It fails only if the worker has ended, which receive sees.
}

func (p *process) receive(ctx context.Context) (reply, error) {
	select {
	case r := <-p.replies.read:
		return r, nil
	case <-p.ended:
		return reply{}, p.death()
	case <-ctx.Done():
		return reply{}, ctx.Err()
	}
}

// ask leaves the worker either free for another request, or ended.
func (p *process) ask(ctx context.Context, request json.RawMessage) (reply, error) {
	p.output.take()
	p.send(order{Request: request})
	r, err := p.receive(ctx)
	if err != nil && ctx.Err() != nil {
		p.send(order{Cancel: true})
		patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
		defer cancel()
		r, err = p.receive(patient)
	}
	if err != nil || r.Spent {
		p.kill()
	}
	return r, err
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill() // It may have ended already.
	<-p.ended
}

// death is for a worker that has ended.
func (p *process) death() *Death {
	state := p.command.ProcessState
	return &Death{Status: state.String(), Killed: !state.Exited(), Output: p.output.take()}
}

// replies picks a worker's replies out of its standard output.
type replies struct {
	line []byte
	read chan reply
}

func (r *replies) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		r.line = append(r.line, part...)
		if !bytes.HasSuffix(part, []byte("\n")) {
			break
		}
		if text, isReply := bytes.CutPrefix(r.line, []byte(mark)); isReply {
			var got reply
			if err := json.Unmarshal(text, &got); err != nil {
				got = reply{Error: "reading a worker's reply: " + err.Error(), Spent: true}
			}
			r.read <- got
		}
		r.line = r.line[:0]
	}
	return len(data), nil
}

// output keeps the end of what a worker prints.
type output struct {
	mutex sync.Mutex
	text  []byte
}

func (o *output) Write(data []byte) (int, error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.text = append(o.text, data...)
	if len(o.text) > 2*keptOutput {
		o.text = bytes.Clone(o.text[len(o.text)-keptOutput:])
	}
	return len(data), nil
}

// take returns the output since it was last called.
func (o *output) take() string {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	text := string(o.text)
	o.text = nil
	return text
}
