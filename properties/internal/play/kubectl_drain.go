package play

import (
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// evictionRetry is how long kubectl waits to ask again for an eviction that a budget has refused.
const evictionRetry = 5 * time.Second

// Drained says that kubectl has stopped draining a node.
type Drained struct {
	Node string
	// Left holds the pods that did not go.
	Left []Stayer
	// TimedOut says that the command's own timeout ended it, and Restless that the world never came to rest.
	TimedOut, Restless bool
}

// Stayer is a pod that a drain has not removed.
type Stayer struct {
	Pod *corev1.Pod
	// Refusal is the server's last answer. It is nil if the pod was evicted.
	Refusal error
}

// Type implements sim.Fact.
func (Drained) Type() string { return "drain" }

// IsLoose keeps it out of the digest: a real server words its refusals in its own way.
func (Drained) IsLoose() bool { return true }

func (d Drained) String() string {
	if len(d.Left) == 0 {
		return "node/" + d.Node + " is drained"
	}
	return fmt.Sprintf("node/%s is not drained: %s", d.Node, d.Left[0])
}

func (s Stayer) String() string {
	if s.Refusal == nil {
		return fmt.Sprintf("pod/%s is still being deleted", s.Pod.Name)
	}
	text := fmt.Sprintf("pod/%s cannot be evicted: %v", s.Pod.Name, s.Refusal)
	if cause, ok := apierrors.StatusCause(s.Refusal, policyv1.DisruptionBudgetCause); ok {
		text += " " + cause.Message
	}
	return text
}

type drain struct {
	ignoreDaemonSets, force, deleteEmptyDirs, disableEviction bool
	grace                                                     int64
	timeout                                                   time.Duration
	pods                                                      labels.Selector
}

func parseDrain(l *kubectlLine) ([]Step, error) {
	var d drain
	l.flags.BoolVar(&d.ignoreDaemonSets, "ignore-daemonsets", false, "")
	l.flags.BoolVar(&d.force, "force", false, "")
	l.flags.BoolVar(&d.deleteEmptyDirs, "delete-emptydir-data", false, "")
	l.flags.BoolVar(&d.deleteEmptyDirs, "delete-local-data", false, "")
	l.flags.BoolVar(&d.disableEviction, "disable-eviction", false, "")
	l.flags.Int64Var(&d.grace, "grace-period", -1, "")
	l.flags.Var((*timeout)(&d.timeout), "timeout", "")
	l.flags.Int("skip-wait-for-delete-timeout", 0, "")
	selector := l.flags.String("pod-selector", "", "")
	args, nodes, err := l.parseNodes()
	if err != nil {
		return nil, err
	}
	l.noteIdle("skip-wait-for-delete-timeout")
	d.pods, err = labels.Parse(*selector)
	return []Step{l.step(args, func(r *Run) error {
		if err := nodes.each(cordon(true))(r); err != nil {
			return err
		}
		return nodes.each(d.empty)(r)
	})}, err
}

// empty asks for all evictions at once, and again for those that a budget refuses, as kubectl does.
func (d drain) empty(r *Run, node kind.Object) error {
	left, err := d.choose(r.World.Objects(), node.GetName())
	if err != nil {
		return err
	}
	for i := range left {
		left[i].Refusal = d.evict(r.World, left[i].Pod)
	}
	retries := r.World.Go(User, func(a *sim.Actor) error {
		a.Every(evictionRetry, func() {
			for i := range left {
				if apierrors.IsTooManyRequests(left[i].Refusal) {
					left[i].Refusal = d.evict(r.World, left[i].Pod)
				}
			}
		})
		for {
			a.Wait()
		}
	})
	isGone := func(s Stayer) bool {
		now := r.World.Objects().Get(sim.KeyOf(s.Pod))
		return now == nil || now.GetUID() != s.Pod.UID
	}
	isAwaited := func(s Stayer) bool { return (s.Refusal == nil || apierrors.IsTooManyRequests(s.Refusal)) && !isGone(s) }
	end := r.await(d.timeout, func() bool { return !slices.ContainsFunc(left, isAwaited) })
	retries.Kill(nil)
	if r.World.Err() != nil {
		return nil
	}
	fact := Drained{Node: node.GetName(), Left: slices.DeleteFunc(left, isGone), TimedOut: end == timedOut, Restless: end == restless}
	r.World.Publish(User, fact)
	if len(fact.Left) > 0 {
		return errors.New(fact.String())
	}
	return nil
}

// choose returns the pods to evict. If one needs a flag that was not given, none is touched.
func (d drain) choose(objects *sim.Cache, node string) (chosen []Stayer, err error) {
	var errs []error
	for _, pod := range sim.Only[*corev1.Pod](objects.List(kind.Pod)) {
		if pod.Spec.NodeName != node || !d.pods.Matches(labels.Set(pod.Labels)) {
			continue
		}
		evicts, err := d.takes(objects, pod)
		errs = append(errs, err)
		if evicts {
			chosen = append(chosen, Stayer{Pod: pod})
		}
	}
	return chosen, errors.Join(errs...)
}

func (d drain) takes(objects *sim.Cache, pod *corev1.Pod) (bool, error) {
	needs := func(what, flag string) error {
		return fmt.Errorf("cannot delete pod/%s, which %s (use --%s)", pod.Name, what, flag)
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	ofDaemonSet := owner != nil && owner.Kind == kind.DaemonSet.Kind
	orphaned := ofDaemonSet && objects.Get(sim.Key{Kind: kind.DaemonSet, Namespace: pod.Namespace, Name: owner.Name}) == nil
	hasEmptyDir := slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil })
	switch {
	case kind.PodFinished(pod):
		return true, nil
	case ofDaemonSet && !orphaned && d.ignoreDaemonSets:
		return false, nil
	case ofDaemonSet && !orphaned:
		return false, needs("a DaemonSet manages", "ignore-daemonsets")
	case pod.Annotations[corev1.MirrorPodAnnotationKey] != "":
		return false, nil
	case hasEmptyDir && !d.deleteEmptyDirs:
		return false, needs("has local storage", "delete-emptydir-data")
	case (owner == nil || orphaned) && !d.force:
		return false, needs("has no controller", "force")
	}
	return true, nil
}

func (d drain) evict(w *sim.World, pod *corev1.Pod) error {
	// kubectl goes by name, but has by then stopped asking about a pod that was replaced.
	request := sim.Deletion(pod)
	if now := w.Objects().Get(request.Key()); now == nil || now.GetUID() != pod.UID {
		return nil
	}
	request.Delete.Preconditions = nil
	if d.grace >= 0 {
		request.Delete.GracePeriodSeconds = &d.grace
	}
	if !d.disableEviction {
		request.Object = &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: new(request.Delete),
		}
		request.Verb, request.Subresource, request.Delete = sim.VerbCreate, "eviction", metav1.DeleteOptions{}
	}
	_, err := w.Do(User, request)
	// A namespace that is being deleted takes no eviction, and its pods go anyway.
	if apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}
