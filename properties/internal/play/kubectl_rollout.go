package play

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const (
	restartedAt        = "kubectl.kubernetes.io/restartedAt"
	deploymentMarks    = "deployment.kubernetes.io/"
	revisionAnnotation = deploymentMarks + "revision"
)

var rolling = []*kind.Kind{kind.Deployment, kind.StatefulSet, kind.DaemonSet}

// rolloutStep reads the line of a rollout command, and returns the step that acts on each workload.
func (l *kubectlLine) rolloutStep(kinds []*kind.Kind, act func(*Run, kind.Object) error) ([]Step, error) {
	read, command := l.targetFlags(targets{bareKind: true}), l.command
	args, err := l.parse()
	if err != nil {
		return nil, err
	}
	t, err := read(args)
	if err == nil {
		err = t.only(command, kinds...)
	}
	return []Step{l.step(args, t.each(func(r *Run, o kind.Object) error {
		if !slices.Contains(kinds, kind.Of(o)) {
			return notFor(command, kind.Of(o))
		}
		return act(r, o)
	}))}, err
}

func parseRollout(l *kubectlLine) ([]Step, error) {
	if l.command == "rollout restart" {
		return l.rolloutStep(rolling, restart)
	}
	pause := l.command == "rollout pause"
	return l.rolloutStep([]*kind.Kind{kind.Deployment}, func(r *Run, o kind.Object) error {
		switch {
		case isPaused(o) && pause:
			return fmt.Errorf("%s is already paused", sim.KeyOf(o))
		case !isPaused(o) && !pause:
			return fmt.Errorf("%s is not paused", sim.KeyOf(o))
		}
		return r.merge(o, didPatch, "/spec/paused", strconv.FormatBool(pause))
	})
}

func isPaused(o kind.Object) bool {
	deployment, ok := o.(*appsv1.Deployment)
	return ok && deployment.Spec.Paused
}

func restart(r *Run, o kind.Object) error {
	now := r.World.Time().Format(time.RFC3339)
	switch {
	case isPaused(o):
		return fmt.Errorf("%s is paused: run rollout resume first", sim.KeyOf(o))
	case kind.Template(o).Annotations[restartedAt] == now:
		return fmt.Errorf("%s has already been restarted within the past second", sim.KeyOf(o))
	}
	return r.merge(o, didRestart, "/spec/template/metadata/annotations", asJSON(map[string]string{restartedAt: now}))
}

func parseUndo(l *kubectlLine) ([]Step, error) {
	to := l.flags.Uint64("to-revision", 0, "")
	return l.rolloutStep(rolling, func(r *Run, o kind.Object) error {
		if isPaused(o) {
			return fmt.Errorf("%s is paused: run rollout resume first", sim.KeyOf(o))
		}
		earlier, err := revisionOf(r.World.Objects(), o, int64(*to))
		if err != nil {
			return err
		}
		if revision, ok := earlier.(*appsv1.ControllerRevision); ok {
			return r.edit(o, didPatch, "", types.StrategicMergePatchType, string(revision.Data.Raw))
		}
		return r.edit(o, didPatch, "", types.JSONPatchType, rollBack(o, earlier.(*appsv1.ReplicaSet)))
	})
}

// revisionOf returns the ReplicaSet or ControllerRevision of a number. 0 is the one before the latest.
func revisionOf(objects *sim.Cache, workload kind.Object, number int64) (kind.Object, error) {
	history := map[int64]kind.Object{}
	for _, o := range slices.Concat(objects.List(kind.ReplicaSet), objects.List(kind.ControllerRevision)) {
		if !metav1.IsControlledBy(o, workload) {
			continue
		}
		if revision, ok := o.(*appsv1.ControllerRevision); ok {
			history[revision.Revision] = o
		} else if n, err := strconv.ParseInt(o.GetAnnotations()[revisionAnnotation], 10, 64); err == nil {
			history[n] = o
		}
	}
	switch numbers := slices.Sorted(maps.Keys(history)); {
	case number == 0 && len(numbers) < 2:
		return nil, fmt.Errorf("no rollout history found for %s", sim.KeyOf(workload))
	case number == 0:
		return history[numbers[len(numbers)-2]], nil
	case history[number] == nil:
		return nil, fmt.Errorf("unable to find revision %d in the history of %s", number, sim.KeyOf(workload))
	}
	return history[number], nil
}

// rollBack returns the patch that gives a Deployment a ReplicaSet's template and annotations, less the controller's own.
func rollBack(deployment kind.Object, to *appsv1.ReplicaSet) string {
	template := to.Spec.Template.DeepCopy()
	delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	annotations := map[string]string{}
	for key, value := range to.Annotations {
		if !strings.HasPrefix(key, deploymentMarks) {
			annotations[key] = value
		}
	}
	for key, value := range deployment.GetAnnotations() {
		if strings.HasPrefix(key, deploymentMarks) {
			annotations[key] = value
		}
	}
	return fmt.Sprintf(`[{"op":"replace","path":"/spec/template","value":%s},{"op":"add","path":"/metadata/annotations","value":%s}]`,
		asJSON(template), asJSON(annotations))
}

func parseRolloutStatus(l *kubectlLine) ([]Step, error) {
	var limit time.Duration
	l.flags.Var((*timeout)(&limit), "timeout", "")
	watches := l.flags.BoolP("watch", "w", true, "")
	steps, err := l.rolloutStep(rolling, func(r *Run, o kind.Object) (err error) {
		key, pending := sim.KeyOf(o), ""
		r.await(limit, func() bool {
			pending, err = rolloutStatus(r.World.Objects().Get(key))
			return pending == "" || !*watches
		})
		switch {
		case err != nil:
			return fmt.Errorf("%s %w", key, err)
		case pending != "" && *watches && r.World.Err() == nil:
			return fmt.Errorf("the rollout of %s has not finished: %s", key, pending)
		}
		return nil
	})
	for i := range steps {
		steps[i].Passive = true
	}
	return steps, err
}

// rolloutStatus says what kubectl would go on waiting for, if anything.
func rolloutStatus(o kind.Object) (pending string, err error) {
	const unseen = "its controller has not seen the latest spec"
	errOnDelete := errors.New("has no rollout status, since its strategy is not RollingUpdate")
	short := func(have, want int32, what string) string {
		if have >= want {
			return ""
		}
		return fmt.Sprintf("%d of %d pods are %s", have, want, what)
	}
	var states []string
	switch o := o.(type) {
	case *appsv1.Deployment:
		if o.Status.ObservedGeneration < o.Generation {
			return unseen, nil
		}
		if slices.ContainsFunc(o.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Reason == "ProgressDeadlineExceeded" }) {
			return "", errors.New("exceeded its progress deadline")
		}
		states = []string{
			short(o.Status.UpdatedReplicas, max(*o.Spec.Replicas, o.Status.Replicas), "updated"),
			short(o.Status.AvailableReplicas, o.Status.UpdatedReplicas, "available"),
		}
	case *appsv1.DaemonSet:
		if o.Spec.UpdateStrategy.Type != appsv1.RollingUpdateDaemonSetStrategyType {
			return "", errOnDelete
		}
		if o.Status.ObservedGeneration < o.Generation {
			return unseen, nil
		}
		states = []string{
			short(o.Status.UpdatedNumberScheduled, o.Status.DesiredNumberScheduled, "updated"),
			short(o.Status.NumberAvailable, o.Status.DesiredNumberScheduled, "available"),
		}
	case *appsv1.StatefulSet:
		if o.Spec.UpdateStrategy.Type != appsv1.RollingUpdateStatefulSetStrategyType {
			return "", errOnDelete
		}
		if o.Status.ObservedGeneration < o.Generation {
			return unseen, nil
		}
		states = []string{short(o.Status.ReadyReplicas, *o.Spec.Replicas, "ready")}
		if update := o.Spec.UpdateStrategy.RollingUpdate; update != nil && update.Partition != nil {
			states = append(states, short(o.Status.UpdatedReplicas, *o.Spec.Replicas-*update.Partition, "updated"))
		} else if o.Status.UpdateRevision != o.Status.CurrentRevision {
			states = append(states, "some pods are of an earlier revision")
		}
	default:
		return "", errors.New("has been deleted")
	}
	return cmp.Or(states...), nil
}
