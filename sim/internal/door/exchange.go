package door

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// maxBody is the real server's limit.
const maxBody = 3 << 20

var errClosed = errors.New("http: read on closed response body")

// Exchange is a request and its answer. The world writes the answer and never waits for the client to read it.
type Exchange struct {
	ctx    context.Context
	method string
	url    *url.URL
	header http.Header
	body   []byte

	mutex    sync.Mutex
	response *http.Response
	unread   bytes.Buffer
	// end is what Read returns once all has been read.
	end  error
	more chan struct{}
}

// NewExchange reads a request.
func NewExchange(r *http.Request) (*Exchange, error) {
	x := &Exchange{ctx: r.Context(), method: r.Method, url: r.URL, header: r.Header, more: make(chan struct{}, 1)}
	if r.Body == nil {
		return x, nil
	}
	var err error
	x.body, err = io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	return x, errors.Join(err, r.Body.Close())
}

// Method returns the request's method.
func (x *Exchange) Method() string { return x.method }

// URL returns the request's address.
func (x *Exchange) URL() *url.URL { return x.url }

// Body returns the request's body.
func (x *Exchange) Body() []byte { return x.body }

func (x *Exchange) change(f func()) {
	x.mutex.Lock()
	if x.end == nil {
		f()
	}
	x.mutex.Unlock()
	select {
	case x.more <- struct{}{}:
	default:
	}
}

// Send begins the answer.
func (x *Exchange) Send(code int, mediaType string, data []byte) {
	x.sendWith(code, http.Header{"Content-Type": {mediaType}}, data)
}

func (x *Exchange) sendWith(code int, header http.Header, data []byte) {
	x.change(func() {
		x.response = &http.Response{StatusCode: code, Status: http.StatusText(code), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: header, Body: x, ContentLength: -1}
		x.unread = *bytes.NewBuffer(data)
	})
}

// Refuse answers with an error, and ends the answer.
func (x *Exchange) Refuse(err error) {
	x.refuse(err)
	x.End(nil)
}

func (x *Exchange) refuse(err error) {
	status, header := statusOf(err), http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	x.sendWith(int(status.Code), header, format{}.status(status))
}

func statusOf(err error) metav1.Status {
	var refusal apierrors.APIStatus
	if !errors.As(err, &refusal) {
		refusal = apierrors.NewInternalError(err)
	}
	return refusal.Status()
}

// stream adds to the answer, and reports whether the client is still there.
func (x *Exchange) stream(data []byte) (open bool) {
	x.change(func() {
		x.unread.Write(data)
		open = x.ctx.Err() == nil
	})
	return open
}

// End ends the answer, or with an error breaks the connection.
func (x *Exchange) End(err error) {
	if err == nil {
		err = io.EOF
	}
	x.change(func() { x.end = err })
}

// await blocks until ready, which is called with the mutex held, returns true.
func (x *Exchange) await(ready func() bool) error {
	for {
		x.mutex.Lock()
		done := ready()
		if x.mutex.Unlock(); done {
			return nil
		}
		select {
		case <-x.more:
		case <-x.ctx.Done():
			return x.ctx.Err()
		}
	}
}

// Response waits for the answer to begin.
func (x *Exchange) Response() (response *http.Response, err error) {
	if cancelled := x.await(func() bool {
		if response = x.response; response == nil {
			err = x.end
		}
		return response != nil || err != nil
	}); cancelled != nil {
		return nil, cancelled
	}
	return response, err
}

// Read implements the answer's body.
func (x *Exchange) Read(into []byte) (n int, err error) {
	if cancelled := x.await(func() bool {
		if n, _ = x.unread.Read(into); n == 0 && len(into) > 0 {
			err = x.end
		}
		return n > 0 || err != nil || len(into) == 0
	}); cancelled != nil {
		return 0, cancelled
	}
	return n, err
}

// Close implements the answer's body.
func (x *Exchange) Close() error {
	x.End(errClosed)
	return nil
}
