package host

import (
	"net/http"
	"strconv"

	"github.com/squall/squall/sim"
)

// Call says that a hosted program's request was answered.
type Call struct {
	Verb        sim.Verb
	Key         sim.Key
	Subresource string
	Code        int

	callers []uintptr
}

// Type implements sim.Fact.
func (Call) Type() string { return "request" }

func (c Call) String() string {
	text := c.Key.String() + " " + string(c.Verb)
	if c.Subresource != "" {
		text += " " + c.Subresource
	}
	return text + ": " + strconv.Itoa(c.Code) + " " + http.StatusText(c.Code)
}

// Succeeded reports whether the request was granted.
func (c Call) Succeeded() bool { return c.Code < http.StatusBadRequest }

// Stack returns where the request was made.
func (c Call) Stack() string { return formatCallers(c.callers) }

// Source returns the line of the program's own code that made the request, if it was not a library's.
func (c Call) Source() string { return ownLine(c.callers) }

// Panic says that a hosted program panicked.
type Panic struct{ Value, Stack string }

// Type implements sim.Fact.
func (Panic) Type() string { return "panic" }

func (p Panic) String() string { return "panic: " + p.Value }
