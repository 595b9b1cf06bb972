package juju

import (
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/tracetest"
)

var (
	user        = tracetest.User
	provisioner = tracetest.Subject
	kube        = tracetest.Cluster
	charmCode   = tracetest.Workload
	fault       = tracetest.Fault
)

// history is a written trace about one application, web. No model and no cluster runs.
type history struct{ *tracetest.Trace }

// histories maps what happens to the kind of breach that it is, or to "" if it is none.
type histories map[string]struct {
	breach string
	write  func(h *history)
}

func (all histories) test(t *testing.T, invariant string) {
	for name, c := range all {
		t.Run(name, func(t *testing.T) {
			h := &history{tracetest.New(t)}
			watch(h.Judge)
			c.write(h)
			var got judge.Violation
			for _, v := range h.Judge.Violations {
				if v.Invariant == invariant {
					got = v
				}
			}
			if got.Kind != c.breach {
				t.Errorf("the breach is %q, want %q: %s", got.Kind, c.breach, got.Message)
			}
		})
	}
}

func (h *history) juju(line string) {
	h.Helper()
	words, err := scenario.Split(line)
	if err != nil {
		h.Fatal(err)
	}
	commands, err := model.ParseCommand(words[0])
	if err != nil {
		h.Fatal(err)
	}
	if s, ok := parseSample(commands[0].Source); ok {
		commands[0].Charm = s.charm()
	}
	h.Publish(user, judge.Step{Text: line})
	h.Publish(user, commands[0])
}

var active = status.Info{Current: status.Active}

func (h *history) app(life status.Life, shown status.Info) {
	h.Publish(provisioner, status.Application{Name: "web", Life: life, Status: shown})
}

func (h *history) unit(number int, life status.Life, pod string, shown status.Info) {
	h.Publish(provisioner, status.Unit{Application: "web", Number: number, Life: life, ProviderID: pod, Workload: shown, Agent: status.Info{Current: status.Idle}})
}

// deploy writes a whole, healthy deployment of a sample, with claims such as data-a-web-0, and settles.
func (h *history) deploy(features string, scale int) {
	h.juju("deploy sample-" + features + " web -n " + strconv.Itoa(scale))
	for _, name := range []string{"web", "web-endpoints"} {
		tracetest.Add(h.Trace, provisioner, &corev1.Service{ObjectMeta: tracetest.Named(name), Spec: corev1.ServiceSpec{
			Selector: tracetest.Named("").Labels, Type: corev1.ServiceTypeClusterIP, Ports: []corev1.ServicePort{{Port: 8080}},
		}})
	}
	if !strings.HasPrefix(features, "sidecar") {
		operator := &corev1.Service{ObjectMeta: tracetest.Named("web-operator")}
		operator.Labels = map[string]string{"operator.juju.is/name": "web"}
		operator.Spec.Selector = operator.Labels
		tracetest.Add(h.Trace, provisioner, operator)
	}
	h.AddSet(scale, "data-a")
	for i := range scale {
		pod := "web-" + strconv.Itoa(i)
		h.AddPod(pod, "data-a-"+pod)
		h.unit(i, status.Alive, pod, active)
	}
	if scale > 0 {
		h.app(status.Alive, active)
	}
	h.Settle()
	h.Step()
}

// undeploy writes the removal of a deployment of scale 1. It leaves the claim.
func (h *history) undeploy(flags string) {
	h.juju("remove-application web " + flags)
	h.unit(0, status.Removed, "web-0", active)
	tracetest.Remove[*corev1.Pod](h.Trace, kube, "web-0")
	tracetest.Remove[*appsv1.StatefulSet](h.Trace, provisioner, "web")
	tracetest.Remove[*corev1.Service](h.Trace, provisioner, "web")
	tracetest.Remove[*corev1.Service](h.Trace, provisioner, "web-endpoints")
	h.app(status.Removed, active)
}

func (h *history) setPodspec() {
	h.Publish(charmCode, status.CharmAction{Application: "web", Action: status.SetPodspec})
}

type (
	pod     = *corev1.Pod
	claim   = *corev1.PersistentVolumeClaim
	service = *corev1.Service
)

// after returns a history that starts with a healthy deployment.
func after(features string, scale int, write func(h *history)) func(h *history) {
	return func(h *history) {
		h.deploy(features, scale)
		write(h)
	}
}
