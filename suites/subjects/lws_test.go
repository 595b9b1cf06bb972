package subjects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	lwsv1 "sigs.k8s.io/lws/api/leaderworkerset/v1"
	"sigs.k8s.io/lws/pkg/controllers"
	"sigs.k8s.io/lws/pkg/webhooks"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

const lwsModule = "sigs.k8s.io/lws"

func TestLeaderWorkerSet(t *testing.T) { properties.Check(t, leaderWorkerSet(t)) }

func leaderWorkerSet(t *testing.T) properties.Subject {
	return properties.Subject{
		Scheme:   properties.Scheme(lwsv1.AddToScheme),
		CRDs:     []string{inModule(t, lwsModule, "config/crd/bases/leaderworkerset.x-k8s.io_leaderworkersets.yaml")},
		Webhooks: []string{patchedWebhooks(t, inModule(t, lwsModule, "config/webhook"), ".")},
		Setup:    setUpLWS,
		Objects:  []client.Object{groups("vllm", 2, 2), withSurge(groups("sglang", 1, 3))},
		Steps: []properties.Step{
			properties.Change("scale", func(s *lwsv1.LeaderWorkerSet, n int32) { s.Spec.Replicas = &n }, 1, 0, 3),
			properties.Change("image", func(s *lwsv1.LeaderWorkerSet, image string) {
				s.Spec.LeaderWorkerTemplate.WorkerTemplate.Spec.Containers[0].Image = image
			}, "server:2", "server:1"),
			properties.Change("size", func(s *lwsv1.LeaderWorkerSet, n int32) { s.Spec.LeaderWorkerTemplate.Size = &n }, 2, 1, 3),
		},
		Ready: groupsAreReady,
		Runs:  30, KeepGoing: true,
		// findings_test.go plays each of these.
		ExpectedErrors: []string{"More than one revision exists"},
		Known: []report.Known{
			{Invariant: "units-converge", Message: "its status miscounts", Reason: "the status stays behind"},
			{Invariant: "units-converge", Message: `services "sglang-`, Reason: "a group loses its Service"},
			{Invariant: "no-churn", Kind: "template", Fault: "rewind", Message: "template of statefulset/", Reason: "a stale spec is applied"},
			{Invariant: "no-churn", Kind: "scaled-down", Fault: "rewind", Message: "scaled statefulset/", Reason: "a stale scale is applied"},
			{Invariant: "no-churn", Kind: "deleted", Fault: "rewind", Message: "deleted pod/", Reason: "a group is restarted for a stale crash"},
			{Invariant: "same-end-state", Message: ".status.conditions[Available].status ends as True, but as (none)", Reason: "the twin's rollout stalls, or its status stays behind"},
			{Invariant: "units-converge", Message: "its rollout stands at partition", Reason: "a rollout stalls"},
			{Invariant: "same-end-state", Message: "template-revision-hash ends as", Reason: "a successor keeps its predecessor's hash"},
			{Invariant: "as-asked", Message: "template-revision-hash ends as", Reason: "the same, with no fault"},
		},
	}
}

// setUpLWS follows the controller's main, without gang scheduling and DisaggregatedSet.
func setUpLWS(m manager.Manager) error {
	events := m.GetEventRecorder("leaderworkerset")
	return errors.Join(
		controllers.SetupIndexes(m.GetFieldIndexer()),
		controllers.NewLeaderWorkerSetReconciler(m.GetClient(), m.GetScheme(), events).SetupWithManager(m),
		controllers.NewPodReconciler(m.GetClient(), m.GetScheme(), events, nil).SetupWithManager(m),
		webhooks.SetupLeaderWorkerSetWebhook(m),
		webhooks.NewPodWebhook(nil).Setup(m),
	)
}

func groups(name string, replicas, size int32) *lwsv1.LeaderWorkerSet {
	return &lwsv1.LeaderWorkerSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: lwsv1.LeaderWorkerSetSpec{
		Replicas: &replicas, StartupPolicy: lwsv1.LeaderCreatedStartupPolicy,
		RolloutStrategy: lwsv1.RolloutStrategy{Type: lwsv1.RollingUpdateStrategyType},
		LeaderWorkerTemplate: lwsv1.LeaderWorkerTemplate{
			Size: &size, RestartPolicy: lwsv1.RecreateGroupOnPodRestart,
			WorkerTemplate: corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "server", Image: "server:1"}}}},
		},
	}}
}

// withSurge takes the other side of each default: workers wait for their leader, pods restart alone, and a group has its own Service.
func withSurge(s *lwsv1.LeaderWorkerSet) *lwsv1.LeaderWorkerSet {
	s.Spec.StartupPolicy, s.Spec.LeaderWorkerTemplate.RestartPolicy = lwsv1.LeaderReadyStartupPolicy, lwsv1.NoneRestartPolicy
	s.Spec.NetworkConfig = &lwsv1.NetworkConfig{SubdomainPolicy: new(lwsv1.SubdomainUniquePerReplica)}
	s.Spec.RolloutStrategy.RollingUpdateConfiguration = &lwsv1.RollingUpdateConfiguration{MaxSurge: intstr.FromInt32(1), MaxUnavailable: intstr.FromInt32(1)}
	return s
}

// groupsAreReady wants each group whole, ready and of the present template, no other pod, and a status that says so.
func groupsAreReady(c *properties.Cluster, o client.Object) error {
	s, pods := o.(*lwsv1.LeaderWorkerSet), &corev1.PodList{}
	replicas, size := *s.Spec.Replicas, *s.Spec.LeaderWorkerTemplate.Size
	if err := c.List(context.Background(), pods, client.InNamespace(s.Namespace), client.MatchingLabels{lwsv1.SetNameLabelKey: s.Name}); err != nil {
		return err
	}
	if err := rolloutStands(c, s, pods.Items); err != nil {
		return err
	}
	if len(pods.Items) != int(replicas*size) {
		return fmt.Errorf("it has %d pods, not %d groups of %d", len(pods.Items), replicas, size)
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		container := pod.Spec.Containers[0]
		switch {
		case !podIsReady(pod) || pod.DeletionTimestamp != nil:
			return fmt.Errorf("pod %s is not ready", pod.Name)
		case container.Image != s.Spec.LeaderWorkerTemplate.WorkerTemplate.Spec.Containers[0].Image:
			return fmt.Errorf("pod %s runs %s", pod.Name, container.Image)
		case !slices.Contains(container.Env, corev1.EnvVar{Name: lwsv1.LwsGroupSize, Value: strconv.Itoa(int(size))}):
			return fmt.Errorf("pod %s is not told that its group has %d pods: %v", pod.Name, size, container.Env)
		}
		if err := hasAddressAndWorkers(c, s, pod); err != nil {
			return err
		}
	}
	status := s.Status
	if status.ObservedGeneration == s.Generation && status.Replicas == replicas && status.ReadyReplicas != replicas {
		return fmt.Errorf("its status miscounts its %d ready groups as %d", replicas, status.ReadyReplicas)
	}
	if status.Replicas != replicas || status.ReadyReplicas != replicas || status.UpdatedReplicas != replicas || status.ObservedGeneration != s.Generation ||
		!meta.IsStatusConditionTrue(status.Conditions, string(lwsv1.LeaderWorkerSetAvailable)) {
		return fmt.Errorf("its %d groups are ready at generation %d, and its status is %+v", replicas, s.Generation, status)
	}
	return nil
}

// rolloutStands reports a rollout that could go on, since every pod is ready, and whose partition holds it back.
func rolloutStands(c *properties.Cluster, s *lwsv1.LeaderWorkerSet, pods []corev1.Pod) error {
	leaders := &appsv1.StatefulSet{}
	if err := c.Get(context.Background(), client.ObjectKeyFromObject(s), leaders); err != nil {
		return err
	}
	partition := *leaders.Spec.UpdateStrategy.RollingUpdate.Partition
	allReady := !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !podIsReady(&pod) })
	if partition > 0 && allReady && s.Status.ObservedGeneration == s.Generation {
		return fmt.Errorf("its rollout stands at partition %d, though every pod is ready", partition)
	}
	return nil
}

func hasAddressAndWorkers(c *properties.Cluster, s *lwsv1.LeaderWorkerSet, pod *corev1.Pod) error {
	if pod.Labels[lwsv1.WorkerIndexLabelKey] != "0" {
		return nil
	}
	var serviceOwner client.Object = s
	if *s.Spec.NetworkConfig.SubdomainPolicy == lwsv1.SubdomainUniquePerReplica {
		serviceOwner = pod
	}
	return errors.Join(
		hasChild(c, serviceOwner, pod.Spec.Subdomain, &corev1.Service{}, true),
		hasChild(c, pod, pod.Name, &appsv1.StatefulSet{}, *s.Spec.LeaderWorkerTemplate.Size > 1),
	)
}
