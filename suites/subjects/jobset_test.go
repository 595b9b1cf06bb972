package subjects

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	jobsetv1 "sigs.k8s.io/jobset/api/jobset/v1alpha2"
	"sigs.k8s.io/jobset/pkg/controllers"
	"sigs.k8s.io/jobset/pkg/webhooks"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/report"
)

func TestJobSet(t *testing.T) { properties.Check(t, jobSet(t)) }

func jobSet(t *testing.T) properties.Subject {
	config := inModule(t, "sigs.k8s.io/jobset", "config/components")
	return properties.Subject{
		Scheme:   properties.Scheme(jobsetv1.AddToScheme),
		CRDs:     []string{config + "/crd/bases"},
		Webhooks: []string{patchedWebhooks(t, config+"/webhook", "patches")},
		RBAC:     []string{config + "/rbac"},
		Setup:    setUpJobSet,
		Objects:  properties.Files("testdata/jobsets.yaml"),
		Steps:    []properties.Step{properties.ChangesFromCRD(properties.Values(".spec.ttlSecondsAfterFinished", 0, 60, 3600))},
		Ready:    jobSetIsDone,
		Runs:     40, KeepGoing: true,
		// findings_test.go plays this.
		Known: []report.Known{
			{Invariant: "same-end-state", Fault: "rewind", Message: "JobSet ends as (none)", Reason: "a finished Job is deleted"},
		},
	}
}

// setUpJobSet follows the controller's main, with its default feature gates.
func setUpJobSet(m manager.Manager) error {
	return errors.Join(
		controllers.SetupJobSetIndexes(context.Background(), m.GetFieldIndexer()),
		controllers.SetupPodIndexes(context.Background(), m.GetFieldIndexer()),
		controllers.NewJobSetReconciler(m.GetClient(), m.GetScheme(), m.GetEventRecorder("jobset")).SetupWithManager(m),
		controllers.NewPodReconciler(m.GetClient(), m.GetScheme(), m.GetEventRecorder("pod")).SetupWithManager(m),
		webhooks.Setup(m),
	)
}

// jobSetIsDone wants a set to have run to its end, or to be suspended, with nothing left running.
func jobSetIsDone(_ *properties.Cluster, o client.Object) error {
	s := o.(*jobsetv1.JobSet)
	suspended := meta.IsStatusConditionTrue(s.Status.Conditions, string(jobsetv1.JobSetSuspended))
	isActive := func(jobs jobsetv1.ReplicatedJobStatus) bool { return jobs.Active > 0 }
	if s.Status.TerminalState == "" && suspended != ptr.Deref(s.Spec.Suspend, false) {
		return fmt.Errorf("its condition Suspended is %t", suspended)
	}
	if (s.Status.TerminalState == "" && !suspended) || slices.ContainsFunc(s.Status.ReplicatedJobsStatus, isActive) {
		return fmt.Errorf("its Jobs stand at %+v", s.Status.ReplicatedJobsStatus)
	}
	return nil
}
