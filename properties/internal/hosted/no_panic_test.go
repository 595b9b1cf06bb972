package hosted

import (
	"testing"

	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/host"
)

func TestNoPanic(t *testing.T) {
	w := newTrace(t)
	w.Publish(controller, sim.Log{Level: sim.Warning, Message: "panic: only a word"})
	w.Settle()
	w.Want("no-panic", tracetest.Held)
	w.Publish(controller, host.Panic{Value: "boom", Stack: "main.go:1"})
	w.Want("no-panic", "panic")
	if v := w.Judge.Violations[0]; v.Message != "provisioner panicked: boom" || v.Stack != "main.go:1" {
		t.Errorf("reported %+v", v)
	}
}
