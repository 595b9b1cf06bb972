package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Origin is where a trouble comes from.
type Origin int

// The origins. Only the first is a violation.
const (
	// Manifest means that a real cluster would be stuck too.
	Manifest Origin = iota
	// Unmodelled means that something which Squall does not have is needed.
	Unmodelled
	// Step means that one of the run's own steps or faults asked for it.
	Step
)

// Trouble is why a workload is not ready, or a deletion has not finished.
type Trouble struct {
	Origin Origin
	// State says how far it has come, such as "has 0 of 2 pods ready".
	State string
	// Cause names objects only if the origin is not Step, whose causes are counted.
	Cause string
	// Involves holds other objects that it is about.
	Involves []kind.Object
	// ByPlacement says that other choices of the scheduler may have avoided it.
	ByPlacement bool
	// Crowded is a pod that another node may help.
	Crowded *corev1.Pod

	// vague says that the cause only describes the trouble, since Kubernetes has given no reason.
	vague bool
}

func vague(origin Origin, format string, args ...any) *Trouble {
	t := trouble(origin, format, args...)
	t.vague = true
	return t
}

func trouble(origin Origin, format string, args ...any) *Trouble {
	return &Trouble{Origin: origin, Cause: fmt.Sprintf(format, args...)}
}

// Survey looks at a cluster that is at rest.
type Survey struct {
	*Record
	// children holds the pods, Jobs and ReplicaSets by the UID of their controller.
	children map[types.UID][]kind.Object
	// withinWebhook is set while a webhook's own pods are looked at.
	withinWebhook bool
}

// Survey returns a survey of the cluster as it is now.
func (r *Record) Survey() Survey {
	s := Survey{Record: r, children: map[types.UID][]kind.Object{}}
	for _, o := range slices.Concat(r.objects.List(kind.ReplicaSet), r.objects.List(kind.Job), r.objects.List(kind.Pod)) {
		if parent := metav1.GetControllerOfNoCopy(o); parent != nil {
			s.children[parent.UID] = append(s.children[parent.UID], o)
		}
	}
	return s
}

// Workloads returns the objects that ask for pods, are not being deleted, and follow no other.
func (s Survey) Workloads() []kind.Object {
	return slices.DeleteFunc(s.objects.List(nil), func(o kind.Object) bool {
		return PodSpec(o) == nil || kind.Terminating(o) || metav1.GetControllerOfNoCopy(o) != nil
	})
}

// family returns an object, with its ReplicaSets and pods.
func (s Survey) family(o kind.Object) []kind.Object {
	all := []kind.Object{o}
	for _, child := range s.children[o.GetUID()] {
		all = append(all, s.family(child)...)
	}
	return all
}

// NotReady returns why a workload is not ready or its rollout has not ended, or nil.
func (s Survey) NotReady(o kind.Object) *Trouble {
	if cron, ok := o.(*batchv1.CronJob); ok {
		return s.ofCronJob(cron)
	}
	state := shortfall(o)
	if state == "" {
		return nil
	}
	t := s.heldBack(o)
	if t == nil {
		t = s.ofPods(o)
	}
	if t == nil {
		t = s.ofMissingPods(o)
	}
	t = s.behindWebhooks(t, o)
	t.State = state
	return t
}

// shortfall says what a workload's status lacks, or returns "".
func shortfall(o kind.Object) string {
	var wanted, ready, outdated int32
	switch o := o.(type) {
	case *appsv1.Deployment:
		wanted, ready = *o.Spec.Replicas, o.Status.ReadyReplicas
		outdated = max(wanted, o.Status.Replicas) - o.Status.UpdatedReplicas
	case *appsv1.ReplicaSet:
		wanted, ready = *o.Spec.Replicas, o.Status.ReadyReplicas
	case *appsv1.StatefulSet:
		wanted, ready = *o.Spec.Replicas, o.Status.ReadyReplicas
		if o.Spec.UpdateStrategy.Type == appsv1.RollingUpdateStatefulSetStrategyType {
			outdated = wanted - partition(o) - o.Status.UpdatedReplicas
		}
	case *appsv1.DaemonSet:
		wanted, ready = o.Status.DesiredNumberScheduled, o.Status.NumberReady
		if wanted == 0 {
			return "has no pod"
		}
		if o.Spec.UpdateStrategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
			outdated = wanted - o.Status.UpdatedNumberScheduled
		}
	case *batchv1.Job:
		if jobCondition(o, batchv1.JobComplete) == nil {
			return "has not completed"
		}
	case *corev1.Pod:
		if !kind.PodReady(o) && o.Status.Phase != corev1.PodSucceeded {
			return "is not ready"
		}
	}
	switch {
	case ready < wanted:
		return fmt.Sprintf("has %d of %d pods ready", ready, wanted)
	case outdated > 0:
		return "has not ended its rollout"
	}
	return ""
}

func partition(set *appsv1.StatefulSet) int32 {
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && rolling.Partition != nil {
		return *rolling.Partition
	}
	return 0
}

// heldBack returns the troubles that show in the workload itself.
func (s Survey) heldBack(o kind.Object) *Trouble {
	switch o := o.(type) {
	case *appsv1.Deployment:
		if o.Spec.Paused {
			return trouble(Step, "the Deployment is paused")
		}
	case *appsv1.DaemonSet:
		if o.Status.DesiredNumberScheduled == 0 {
			return trouble(Unmodelled, "no node of this cluster suits it")
		}
	case *batchv1.Job:
		return s.ofJob(o)
	case *corev1.Pod:
		if o.Status.Phase == corev1.PodFailed && s.disturbed {
			return trouble(Step, "a fault ended a pod that may not restart")
		}
	}
	return nil
}

func (s Survey) ofJob(job *batchv1.Job) *Trouble {
	switch spec, failed := &job.Spec, jobCondition(job, batchv1.JobFailed); {
	case *spec.Suspend || *spec.Parallelism == 0:
		return trouble(Step, "the Job is suspended")
	case spec.ManagedBy != nil && *spec.ManagedBy != batchv1.JobControllerName:
		return trouble(Unmodelled, "its controller, %s, does not run", *spec.ManagedBy)
	case failed == nil:
		return nil
	case failed.Reason == batchv1.JobReasonDeadlineExceeded:
		return cmp.Or(s.ofReferences(job.Namespace, ToStart(job)),
			trouble(Unmodelled, "it ran past its deadline, but how long its containers take is made up"))
	case s.disturbed:
		return trouble(Step, "faults or steps used up a Job's retries")
	default:
		return trouble(Manifest, "%s", failed.Message)
	}
}

// ofPods returns the worst trouble among a workload's pods, so that an excuse for one hides nothing about another.
func (s Survey) ofPods(o kind.Object) (worst *Trouble) {
	for _, pod := range sim.Only[*corev1.Pod](s.family(o)) {
		if kind.PodReady(pod) || (kind.PodFinished(pod) && kind.Of(o) != kind.Pod) {
			continue
		}
		t := s.ofPod(pod)
		if worst == nil || t.Origin < worst.Origin {
			worst, t.Involves = t, append(t.Involves, pod)
		}
	}
	return worst
}

func (s Survey) ofMissingPods(o kind.Object) *Trouble {
	if job, ok := o.(*batchv1.Job); ok && job.Status.Failed > 0 && s.disturbed {
		return trouble(Step, "a Job waits to replace a pod that a fault or a step ended")
	}
	if s.deleted[sim.Key{Kind: kind.Namespace, Name: o.GetNamespace()}] {
		return trouble(Step, "a step deleted the workload's namespace")
	}
	// Only a real server refuses a pod for want of these, so they explain nothing else.
	for _, reference := range ToAdmit(PodSpec(o)) {
		if t := s.ofReference(o.GetNamespace(), reference); t != nil && t.Origin == Step {
			return t
		}
	}
	if set, ok := o.(*appsv1.StatefulSet); ok && s.awaitsDeletedClaim(set) {
		return trouble(Step, "a step deleted a persistentvolumeclaim that a pod needs")
	}
	for _, member := range s.family(o) {
		refusal := s.refusalOf(member)
		if strings.Contains(refusal, "failed quota") && s.deletedAny(limitRanges) {
			return trouble(Step, "a step deleted the limitrange that gives pods the requests which a quota asks for")
		}
		if refusal != "" {
			return &Trouble{Origin: Manifest, Cause: refusal, Involves: []kind.Object{member}}
		}
	}
	return vague(Manifest, "its controller has not made all of its pods")
}

func (s Survey) awaitsDeletedClaim(set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(s.objects.List(kind.Claim), func(claim kind.Object) bool {
		stem, _, _ := kind.CutOrdinal(claim.GetName())
		return s.deleted[sim.KeyOf(claim)] && claim.GetNamespace() == set.Namespace && strings.HasSuffix(stem, "-"+set.Name)
	})
}

// refusalOf returns what a controller says of a pod that was refused.
func (s Survey) refusalOf(o kind.Object) string {
	if set, ok := o.(*appsv1.ReplicaSet); ok {
		for _, c := range set.Status.Conditions {
			if c.Type == appsv1.ReplicaSetReplicaFailure {
				return c.Message
			}
		}
		if set.Status.Replicas >= *set.Spec.Replicas {
			return "" // Any Event is of the past.
		}
	}
	if e := s.warning(o, "FailedCreate", "ReplicaSetCreateError"); e != nil {
		return e.Message
	}
	return s.refusals[sim.KeyOf(o).String()]
}
