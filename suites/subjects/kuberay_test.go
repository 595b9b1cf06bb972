package subjects

import (
	"fmt"
	"testing"

	rayv1 "github.com/ray-project/kuberay/ray-operator/apis/ray/v1"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray"
	"github.com/ray-project/kuberay/ray-operator/controllers/ray/utils"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

func TestKubeRay(t *testing.T) { properties.Check(t, kubeRay(t)) }

func kubeRay(t *testing.T) properties.Subject {
	config := inModule(t, "github.com/ray-project/kuberay/ray-operator", "config")
	return properties.Subject{
		Scheme: properties.Scheme(rayv1.AddToScheme),
		CRDs:   []string{config + "/crd/bases/ray.io_rayclusters.yaml"},
		RBAC:   []string{config + "/rbac"},
		Setup: func(m manager.Manager) error {
			return ray.NewReconciler(m, ray.RayClusterReconcilerOptions{}).SetupWithManager(m, 1)
		},
		Objects: properties.Files(config + "/samples/ray-cluster.sample.yaml"),
		// The history server's feature gate is off.
		Steps: []properties.Step{properties.ChangesFromCRD(properties.LeaveOut(".spec.historyServerOptions"))},
		Ready: rayIsReady,
		Runs:  30, KeepGoing: true,
		// findings_test.go plays each of these.
		ExpectedErrors: []string{"which is a terminal state", "unhealthy worker Pods", "cleaned up incomplete replica group"},
		Known: []report.Known{
			{Invariant: "as-asked", Message: "service/raycluster-kuberay-head-svc .", Reason: "the head Service never changes"},
			{Invariant: "as-asked", Message: "ingress/raycluster-kuberay-head-ingress .apiVersion", Reason: "the Ingress stays"},
			{Invariant: "as-asked", Message: "role/raycluster-kuberay .apiVersion", Reason: "the autoscaler keeps its rights"},
			{Invariant: "as-asked", Message: "service/raycluster-kuberay-headless .apiVersion", Reason: "the headless Service stays"},
			{Invariant: "units-converge", Message: "beside its replicas", Reason: "a worker of the old shape stays"},
			{Invariant: "quiet-workers", Message: "head pods found", Reason: "a second head is made"},
			{Invariant: "same-end-state", Message: ".status.observedGeneration", Reason: "the observed generation stays behind"},
			{Invariant: "as-asked", Message: ".status.observedGeneration", Reason: "the same, with no fault"},
			{Invariant: "no-churn", Kind: "deleted", Fault: "rewind", Message: "deleted pod/", Reason: "running pods are deleted for a stale spec"},
		},
	}
}

// rayIsReady wants the workers that the status asks for, or none if the cluster is suspended.
func rayIsReady(_ *properties.Cluster, o client.Object) error {
	c := o.(*rayv1.RayCluster)
	condition, workers := rayv1.HeadPodReady, c.Status.DesiredWorkerReplicas
	if utils.IsRayClusterSuspendOrIdleSuspend(c) {
		condition, workers = rayv1.RayClusterSuspended, 0
	}
	switch ready, hosts := c.Status.ReadyWorkerReplicas, c.Spec.WorkerGroupSpecs[0].NumOfHosts; {
	case !meta.IsStatusConditionTrue(c.Status.Conditions, string(condition)):
		return fmt.Errorf("its condition %s is not true", condition)
	case ready == workers, ready > workers && utils.IsAutoscalingEnabled(&c.Spec): // Ray's autoscaler does not run here.
		return nil
	case ready > workers && hosts > 1:
		return fmt.Errorf("it has %d workers beside its replicas of %d hosts", ready-workers, hosts)
	default:
		return fmt.Errorf("it has %d ready workers, not %d", ready, workers)
	}
}
