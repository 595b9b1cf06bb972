// Package envtest puts a real kube-apiserver and etcd under a world, and Squall's controllers on a real server.
//
// [Start] runs the servers, and [Server.NewWorld] lends them to one run at a time. [RunControllers]
// gives a server that you started yourself the pods, volumes, garbage collection and namespace
// deletion that envtest lacks.
package envtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/internal/errand"
	"github.com/squall/squall/sim/kind"
)

// assetsVariable names the environment variable that holds the folder of the binaries.
const assetsVariable = "KUBEBUILDER_ASSETS"

// ErrNoBinaries is wrapped by the error of [Start] when a binary is missing.
var ErrNoBinaries = errors.New("the Kubernetes binaries are missing")

const howToGetBinaries = `Set ` + assetsVariable + ` to the folder that holds them. To get them:
  micromamba create -y -p DIR -c conda-forge kubernetes-server=1.34.3 etcd   # the folder is DIR/bin
  setup-envtest use 1.34.x -p path                                           # enough for envtest, not for control-plane`

// Options say what to start.
type Options struct {
	// ControlPlane also starts the real kube-controller-manager and kube-scheduler.
	ControlPlane bool
}

// Server is a running API server. It listens on loopback only, and never reads a kubeconfig of the user's.
type Server struct {
	admin     *rest.Config
	workspace *workspace
	// servers are etcd and the API server. components is nil without the control plane.
	servers, components *processes
	// remote is nil after a run that was abandoned, and webhooks until a run needs it.
	remote   *remote
	webhooks *webhookServer
	// lent is held for as long as a world uses the server.
	lent sync.Mutex
}

// Start starts the servers. Stop them with [Server.Stop].
func Start(o Options) (_ *Server, err error) {
	dir, needed := os.Getenv(assetsVariable), []string{etcd, apiServer}
	if o.ControlPlane {
		needed = append(needed, controllerManager, scheduler)
	}
	for _, name := range needed {
		if _, err := os.Stat(filepath.Join(dir, name)); dir == "" || err != nil {
			return nil, fmt.Errorf("%w: no %s in %s=%q.\n%s", ErrNoBinaries, name, assetsVariable, dir, howToGetBinaries)
		}
	}
	s := &Server{}
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("starting the API server: %w", err), s.Stop())
		}
	}()
	if s.workspace, err = newWorkspace(dir); err != nil {
		return nil, err
	}
	if s.servers, s.admin, err = startAPIServer(s.workspace); err != nil {
		return nil, err
	}
	if s.remote, err = connect(s.admin, isSystem); err != nil {
		return nil, err
	}
	if o.ControlPlane {
		if s.components, err = startComponents(s.workspace, s.admin); err != nil {
			return nil, err
		}
		err = s.remote.awaitControlPlane(s.components)
	}
	return s, err
}

// isSystem reports whether an object is the server's own, which no run sees or resets.
func isSystem(o kind.Object) bool {
	if isSystemNamespace(o.GetNamespace()) && isPublished(o) {
		return true
	}
	switch o := o.(type) {
	case *corev1.Namespace:
		return isSystemNamespace(o.Name)
	case *corev1.Service:
		return o.Namespace == metav1.NamespaceDefault && o.Name == "kubernetes"
	case *networkingv1.ServiceCIDR:
		return o.Name == "kubernetes"
	case *admissionv1.MutatingWebhookConfiguration, *admissionv1.ValidatingWebhookConfiguration:
		return o.GetName() == probeName
	case *corev1.ConfigMap:
		return o.Namespace == metav1.NamespaceSystem && (o.Name == "extension-apiserver-authentication" || o.Name == "kube-apiserver-legacy-service-account-token-tracking")
	}
	return o.GetLabels()["kubernetes.io/bootstrapping"] == "rbac-defaults" || isBookkeeping(o)
}

func isSystemNamespace(name string) bool {
	return name == metav1.NamespacePublic || name == corev1.NamespaceNodeLease
}

// isBookkeeping reports whether an object is one of the records that Kubernetes' own components keep.
// Their warnings are not, since findings quote them. The API server's are: its repair of addresses and ports warns
// whenever it races with a Service's creation, which no seed decides.
func isBookkeeping(o kind.Object) bool {
	// The server also writes the status of others' objects, as an eviction does a budget's.
	writers := o.GetManagedFields()
	first := slices.IndexFunc(writers, func(w metav1.ManagedFieldsEntry) bool { return w.Subresource == "" })
	if first < 0 || kind.Of(o) == kind.Definition {
		return false
	}
	switch writer := writers[first].Manager; kind.Of(o) {
	case kind.Event:
		isWarning := o.(*corev1.Event).Type == corev1.EventTypeWarning
		return writer == "kube-apiserver" || (strings.HasPrefix(writer, "kube-") && !isWarning)
	case kind.Namespace:
		return false
	default:
		return writer == "kube-apiserver" || strings.HasPrefix(writer, "api-priority-and-fairness-")
	}
}

// Config returns an administrator's access to the server.
func (s *Server) Config() *rest.Config { return rest.CopyConfig(s.admin) }

// Stop ends every process, and removes every temporary folder.
func (s *Server) Stop() error {
	if s.remote != nil {
		s.remote.close()
	}
	s.webhooks.stop()
	s.components.stop()
	s.servers.stop()
	return s.workspace.remove()
}

// NewWorld returns a world on the server, which it first empties of earlier runs' objects. It waits
// until the last such world is closed.
//
// Without the control plane, generated names, UIDs, times and resource versions are the world's own,
// so a seed gives the same order of events each time. With it, only the verdict is to be relied on.
//
// Without the control plane, the options may also be those of a host in a bubble. The world then keeps
// the bubble's virtual time.
//
// The world answers the server's calls to webhooks: the server never stores a webhook's own address.
func (s *Server) NewWorld(o sim.Options) (*sim.World, error) {
	if clock, inBubble := o.Clock.(errand.Clock); inBubble {
		return s.newWorldInBubble(o, clock.Errands())
	}
	b, err := s.lend()
	if err != nil {
		return nil, err
	}
	if !b.alone {
		o.Clock, b.redirects.hasGuest = newPatientClock(b, o.Guest), o.Guest != nil
	}
	return b.attach(o)
}

// lend returns a backend on the emptied server, which is the caller's until that is released.
func (s *Server) lend() (*backend, error) {
	s.lent.Lock()
	err := s.empty()
	if err != nil {
		s.lent.Unlock()
		return nil, fmt.Errorf("emptying the API server: %w", err)
	}
	b := newBackend(s.remote, s.lent.Unlock)
	b.alone, b.components = s.components == nil, s.components
	b.remote.soleWriter = b.alone
	b.redirects, b.remote.answer = &redirects{start: s.serveWebhooks}, b.callWebhook
	return b, nil
}

func (s *Server) serveWebhooks() *webhookServer {
	if s.webhooks == nil {
		s.webhooks = startWebhookServer()
		s.remote.webhooks = s.webhooks
	}
	return s.webhooks
}

func (s *Server) empty() (err error) {
	if s.remote == nil {
		s.remote, err = connect(s.admin, isSystem)
		if err != nil {
			return err
		}
	}
	r := s.remote
	r.errands, r.webhooks, r.answer = nil, s.webhooks, admitAll
	err = r.reset(s.components != nil)
	if err != nil || s.webhooks == nil || s.webhooks.probes == 0 {
		return err
	}
	// The last run's webhooks must not be called for the next one's first writes.
	return errors.Join(r.awaitWebhooks(kind.MutatingWebhooks), r.awaitWebhooks(kind.ValidatingWebhooks))
}

// RunControllers runs Squall's controllers, scheduler and two nodes against a server, in real time,
// until ctx ends. Containers run no code: they start, become ready and stop as a kubelet would report.
// It adds the nodes and a default storage class, and leaves them there. So it does with each namespace's
// ServiceAccount "default" and ConfigMap "kube-root-ca.crt".
func RunControllers(ctx context.Context, config *rest.Config) error {
	r, err := connect(config, func(kind.Object) bool { return false })
	if err != nil {
		return err
	}
	b := newBackend(r, r.close)
	b.rootCA = string(config.CAData)
	w, err := b.attach(sim.Options{Clock: &realClock{backend: b, done: ctx.Done(), now: time.Now()}, Budget: math.MaxInt})
	if err != nil {
		return err
	}
	defer w.Close()
	if _, err := cluster.Start(w); err != nil {
		return err
	}
	for ctx.Err() == nil && w.Err() == nil {
		w.RunUntil(w.Now()+time.Hour, func() bool { return ctx.Err() != nil })
	}
	return w.Err()
}
