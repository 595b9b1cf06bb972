package invariant_test

import (
	"testing"
	"time"

	"github.com/squall/squall/properties/internal/invariant"
	. "github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
)

func TestQuietWorkers(t *testing.T) {
	crash := sim.Worker{Name: "w", Owner: "web", Crash: "boom"}
	logs := func(by sim.Identity, level sim.Level, message string) func(w *web) {
		return func(w *web) { w.Publish(by, sim.Log{Level: level, Owner: "web", Message: message}); w.Settle() }
	}
	fails := func(message string) func(w *web) { return logs(Subject, sim.Error, message) }
	failsUnsettled := func(w *web, message string) { w.Publish(Subject, sim.Log{Level: sim.Error, Message: message}) }
	after := func(d time.Duration, then func(w *web)) func(w *web) {
		return func(w *web) { w.Now += d; then(w) }
	}
	struck := func(fault string, then func(w *web)) func(w *web) {
		return func(w *web) { w.Publish(Fault, sim.Strike{Fault: fault}); then(w) }
	}
	missed := func(then func(w *web)) func(w *web) {
		return func(w *web) { w.Publish(Subject, sim.Contact{Unreachable: true}); then(w) }
	}
	const missing = `error="Pod \"web-0\" not found"`
	const conflict = `Operation cannot be fulfilled on statefulsets.apps "web": the object has been modified`
	cases{
		"a crash":                {"crash", func(w *web) { w.Publish(Subject, crash) }},
		"an error":               {"error", fails("boom")},
		"a warning":              {Held, logs(Subject, sim.Warning, "boom")},
		"an expected error":      {Excused, fails("it is too early")},
		"for a cause in the way": {Excused, func(w *web) { w.owner.Obstructed = true; w.Publish(Subject, crash) }},

		"after a call to a pod that is starting": {Excused, missed(fails("refused"))},
		"long after such a call":                 {"error", missed(after(2*time.Minute, fails("boom")))},
		"after a call that fails at rest":        {"error", after(6*time.Minute, missed(fails("refused")))},

		"after a fault":             {Excused, struck("reboot", func(w *web) { w.Publish(Subject, crash) })},
		"long after a fault":        {"error", struck("reboot", after(6*time.Minute, fails("boom")))},
		"after a fault has settled": {"error", struck("reboot", func(w *web) { w.Settle(); fails("boom")(w) })},
		"during a long fault": {Excused, struck("throttle", func(w *web) {
			w.FaultsEnd = time.Hour
			after(time.Hour, fails("boom"))(w)
		})},
		"while the cluster recovers":    {Excused, struck("reboot", after(4*time.Minute, deployed(after(4*time.Minute, fails("boom")))))},
		"long after a user's own fault": {Excused, struck("outage", after(10*time.Minute, fails("boom")))},

		"a new object is not found":   {Excused, deployed(fails(missing))},
		"the same, in other words":    {Excused, deployed(fails("pod squall/web-0 not found"))},
		"the same, joined to another": {Excused, deployed(fails(`error="FailedDelete\npods \"web-0\" not found"`))},
		"a new object exists already": {Excused, deployed(fails(`pods "web-0" already exists`))},
		"a conflict over a new write": {Excused, deployed(fails(conflict))},
		"a finalizer that comes late": {Excused, deployed(fails(
			`Pod \"web-0\" is invalid: metadata.finalizers: Forbidden: no new finalizers can be added`))},
		"an object that comes later":     {Excused, func(w *web) { failsUnsettled(w, missing); after(time.Hour, (*web).deploy)(w); w.Settle() }},
		"an object that never comes":     {"error", fails(missing)},
		"an object of another kind":      {"error", deployed(fails(`secrets "web-0" not found`))},
		"one of two objects never comes": {"error", deployed(fails(missing + `; secrets "tls" not found`))},
		"an old object exists already":   {"error", deployed(after(2*time.Minute, fails(`pods "web-0" already exists`)))},
		"a conflict over an old write":   {"error", deployed(after(2*time.Minute, fails(conflict)))},
		"something else is not found":    {"error", deployed(fails("template web not found"))},
		"no object of a new one's kind":  {Excused, deployed(fails("unable to find head pod. cluster name web"))},
		"the same, found in no list":     {Excused, deployed(fails("no leader pods found"))},
		"the same, long after it came":   {"error", deployed(after(2*time.Minute, fails("unable to find head pod")))},
		"none of a kind that never came": {"error", deployed(fails("could not find the secret of pod web-0"))},
		"a step comes before the object": {Skipped, func(w *web) {
			w.deploy()
			failsUnsettled(w, `secrets "tls" not found`)
			Remove[pod](w.Trace, User, "web-0")
			w.Settle()
		}},
	}.test(t, invariant.QuietWorkers("too early"))
}
