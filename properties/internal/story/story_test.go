package story

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/tracetest"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// run is a trace in which the application web has a StatefulSet with one pod.
type run struct {
	*tracetest.Trace
	events []sim.Event
}

func newRun(t *testing.T) *run {
	r := &run{Trace: tracetest.New(t)}
	r.Judge.Follow(func(e sim.Event) { r.events = append(r.events, e) })
	r.Judge.History.NameOf = func(o kind.Object) judge.ID { return judge.ID{Name: o.GetLabels()[tracetest.NameLabel]} }
	r.Judge.History.Begin(judge.ID{Name: "web"}, 0, 1)
	r.Judge.History.Begin(judge.ID{Name: "db"}, 0, 1)
	r.step("deploy web")
	r.AddSet(1, "data")
	r.AddPod("web-0", "data-web-0")
	return r
}

func (r *run) step(text string) { r.Publish(tracetest.User, judge.Step{Text: text}) }

func (r *run) tell(message string, involves ...string) (lines []string) {
	r.Settle()
	v := judge.Violation{Breach: judge.Breach{Owner: "web", Message: message, Involves: involves}}
	for _, line := range Tell(Run{Events: r.events, History: r.Judge.History}, v).Lines {
		lines = append(lines, line.By.Name+": "+line.Fact.String()+line.Text)
	}
	return lines
}

func (r *run) want(lines []string, wanted bool, text string) {
	r.Helper()
	if slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, text) }) != wanted {
		r.Errorf("want %q to be shown: %t\n%s", text, wanted, strings.Join(lines, "\n"))
	}
}

func TestACauseIsFoundBehindAnyAmountOfNoise(t *testing.T) {
	r := newRun(t)
	r.Roll(tracetest.Subject)
	tracetest.Remove[*corev1.Pod](r.Trace, tracetest.Cluster, "web-0")
	r.AddPod("web-0", "data-web-0")
	for i := range 100 {
		r.step("config db n=" + strconv.Itoa(i))
		r.Publish(tracetest.Fault, sim.Strike{Fault: "throttle", Effect: strconv.Itoa(i)})
		tracetest.Edit(r.Trace, tracetest.Cluster, "web-0", func(pod *corev1.Pod) { pod.Status.Message = strconv.Itoa(i) })
	}
	lines := r.tell("pod web-0 was replaced")
	r.want(lines, true, "provisioner: statefulset/web modified")
	r.want(lines, true, "controller: pod/web-0 deleted")
	r.want(lines, true, "deploy web")
	if len(lines) > mostSteps+mostEvents {
		t.Errorf("it has %d lines", len(lines))
	}
}

func TestTheWriteOfANamedFieldIsShownThoughOthersFollowIt(t *testing.T) {
	r := newRun(t)
	r.ScaleSet(tracetest.Workload, 0)
	r.Settle()
	r.step("config web")
	for range 10 {
		r.Roll(tracetest.Subject)
	}
	r.want(r.tell("statefulset/web .spec.replicas ends as 0"), true, "charm: statefulset/web modified")
	r.want(r.tell("statefulset/web .spec.serviceName ends as none"), false, "charm: statefulset/web modified")
}

type syncError struct {
	cause     string
	transient bool
}

func (syncError) Type() string        { return "error" }
func (e syncError) String() string    { return "statefulset/web failed to sync: " + e.cause }
func (e syncError) IsTransient() bool { return e.transient }

func TestOnlyTheClustersLastingErrorsAreShown(t *testing.T) {
	r := newRun(t)
	r.Publish(tracetest.Cluster, syncError{"since mended", false})
	r.Roll(tracetest.Subject)
	r.want(r.tell("it has no pod", "statefulset/web"), false, "since mended")
	r.Publish(tracetest.Cluster, syncError{"an invalid pod", false})
	r.Publish(tracetest.Cluster, syncError{"a conflict", true})
	lines := r.tell("it has no pod", "statefulset/web")
	r.want(lines, true, "an invalid pod")
	r.want(lines, false, "a conflict")
}

func TestARealControllersRefusalIsReadFromItsEvent(t *testing.T) {
	r := newRun(t)
	set := tracetest.Get[*appsv1.StatefulSet](r.Trace, "web")
	tracetest.Add(r.Trace, tracetest.Cluster, &corev1.Event{
		ObjectMeta: tracetest.Named("web.1"), Type: corev1.EventTypeWarning, Reason: "FailedCreate", Message: "exceeded quota",
		InvolvedObject: corev1.ObjectReference{Kind: "StatefulSet", Name: "web", UID: set.UID},
	})
	r.want(r.tell("web has no pod"), true, "statefulset/web has the warning FailedCreate: exceeded quota")
}

func TestARunWithNoEventsHasNoStory(t *testing.T) {
	if lines := Tell(Run{}, judge.Violation{}).Lines; lines != nil {
		t.Error(lines)
	}
}
