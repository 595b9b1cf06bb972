package host

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/door"
	"github.com/squall/squall/sim/internal/network"
	"github.com/squall/squall/sim/internal/remote"
	"github.com/squall/squall/sim/kind"
)

// gatewayPath matches the requests that the API server passes on to a pod.
var gatewayPath = regexp.MustCompile(
	`^/api/v1/namespaces/([^/]+)/(pods|services)/([^/]+)/(exec|log|proxy|attach|portforward)(/.*)?$`)

func (p *process) passesOn(r *http.Request) bool {
	const slashes = 7 // Counting is cheaper than matching.
	return strings.Count(r.URL.Path, "/") >= slashes && gatewayPath.MatchString(r.URL.Path) && !door.IsTask(r.Context())
}

// passOn is [process.RoundTrip] for such a request.
func (p *process) passOn(r *http.Request) (*http.Response, error) {
	r = r.Clone(withCallers(r.Context(), r.Context()))
	r.URL.Scheme = "http"
	return (&http.Transport{DialContext: p.dialGateway, DisableKeepAlives: true}).RoundTrip(r)
}

// wrap is a rest.Config's WrapTransport, which is the only part of it that client-go's executors heed.
func (p *process) wrap(rt http.RoundTripper) http.RoundTripper {
	return cmp.Or(remote.Redirect(rt, p.dialGateway), rt)
}

func (p *process) dialGateway(ctx context.Context, _, _ string) (net.Conn, error) {
	if p.ctx.Err() != nil || p.host.pods == nil {
		time.Sleep(refusalTime)
		return nil, errRefused
	}
	client, server := network.Pipe(source.Addr(), network.Target{Address: "10.96.0.1", Port: 443}.Addr(), 0)
	stop := context.AfterFunc(p.ctx, func() { _ = server.Close() })
	network.ServeHTTP(withCallers(p.ctx, ctx), server, http.HandlerFunc(p.serveGateway))
	return &podConn{Conn: client, release: func() { stop() }}, nil
}

// gatewayCall is a request on its way through the API server to a pod.
type gatewayCall struct {
	from *process
	pods *Pods
	w    http.ResponseWriter
	r    *http.Request

	namespace, resource, name, subresource, rest string
}

func (p *process) serveGateway(w http.ResponseWriter, r *http.Request) {
	var err error = apierrors.NewGenericServerResponse(http.StatusNotFound, "", schema.GroupResource{}, "", "", 0, false)
	if parts := gatewayPath.FindStringSubmatch(r.URL.Path); parts != nil {
		g := &gatewayCall{p, p.host.pods, w, r, parts[1], parts[2], parts[3], parts[4], parts[5]}
		switch {
		case g.subresource == "proxy":
			err = g.proxy()
		case g.resource != kind.Pod.Resource || g.rest != "":
		case g.subresource == "exec":
			err = g.exec()
		case g.subresource == "log":
			err = g.logs()
		default:
			err = g.pods.gap("a pod's %s is not simulated", g.subresource)
		}
	}
	if err != nil {
		status := statusOf(err)
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(int(status.Code))
		_ = json.NewEncoder(w).Encode(status) // The client may have gone.
	}
}

func statusOf(err error) metav1.Status {
	status := metav1.Status{Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: err.Error()}
	if refusal := apierrors.APIStatus(nil); errors.As(err, &refusal) {
		status = refusal.Status()
	}
	status.Kind, status.APIVersion = "Status", "v1"
	return status
}

// ask reads the pod or Service as the API server does, where faults can strike. It then calls look, on
// the world's goroutine.
func (g *gatewayCall) ask(k *kind.Kind, name string, look func(kind.Object) error) error {
	var outcome error
	err := g.from.inWorld(g.r.Context(), g.r.Method, g.r.URL, func(a *sim.Actor) {
		r := sim.Request{Verb: sim.VerbGet, Kind: k, Namespace: g.namespace, Name: name}
		var response sim.Response
		if a == nil {
			response, outcome = g.from.host.world.Do(g.from.actor.Identity(), r)
		} else {
			response, outcome = a.Do(r)
		}
		if outcome == nil {
			outcome = look(response.Object)
		} else if apierrors.IsNotFound(outcome) {
			outcome = g.unreachable(g.subresource, outcome)
		}
	})
	if err != nil {
		return err
	}
	return outcome
}

// unreachable publishes that the pod was not there to answer, and returns err.
func (g *gatewayCall) unreachable(call string, err error) error {
	target := strings.TrimSuffix(g.resource, "s") + "/" + g.name
	g.from.publish(sim.Contact{Target: target, Call: call, Outcome: err.Error(), Unreachable: true})
	return err
}

// containerIn returns the name of the container that a request is for.
func containerIn(pod *corev1.Pod, asked string) (string, error) {
	names := func(specs []corev1.Container) (names []string) {
		for i := range specs {
			names = append(names, specs[i].Name)
		}
		return names
	}
	containers, inits := names(pod.Spec.Containers), names(pod.Spec.InitContainers)
	switch {
	case slices.Contains(containers, asked) || slices.Contains(inits, asked):
		return asked, nil
	case asked != "":
		return "", apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", asked, pod.Name))
	case len(containers) == 1:
		return containers[0], nil
	}
	const message = "a container name must be specified for pod %s, choose one of: %v"
	return "", apierrors.NewBadRequest(fmt.Sprintf(message, pod.Name, append(inits, containers...)))
}

// downKubelet returns the address of a pod's kubelet if that is down, and else nothing.
func (n *Pods) downKubelet(pod *corev1.Pod) string {
	if _, up, _ := n.cluster.Sandbox(pod); up {
		return ""
	}
	return net.JoinHostPort(cmp.Or(pod.Status.HostIP, pod.Spec.NodeName), "10250")
}
