package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// CharmRunner is a [HookRunner] whose units have workload containers and leaders.
type CharmRunner interface {
	// UnitOf returns the unit that has a pod to itself, or "", and whether a container of that is a workload.
	UnitOf(pod *corev1.Pod, container string) (unit string, isWorkload bool)
	// Applications names those that there are.
	Applications() []string
	// LapseLease has an application's leader fail to renew its lease, and says for how long that still lasts.
	LapseLease(application string) (unit string, left time.Duration, ok bool)
}

var errNoHooks = errors.New("this subject runs no hooks")

func needsHooks(o Offer) error {
	if !o.Hooks {
		return errNoHooks
	}
	return nil
}

func checkUnit(name string) error {
	if !unitName.MatchString(name) {
		return fmt.Errorf("%q is not a unit, such as web/0", name)
	}
	return nil
}

// parseUnitAndOne reads a unit and one more argument, either of which may be missing. It returns the latter.
func parseUnitAndOne(args []string, unit *string) ([]string, error) {
	args, err := parseFlags(args, 2, nil)
	if len(args) == 2 || (len(args) == 1 && strings.Contains(args[0], "/")) {
		*unit = args[0]
		return args[1:], checkUnit(*unit)
	}
	return args, err
}

// unitContainer is a container that is running in a unit's pod.
type unitContainer struct {
	unit, name string
	pod        sim.Key
	isWorkload bool
}

// unitContainers returns those of a unit and of a name. Either may be empty for any.
func unitContainers(t Target, unit, name string) (all []unitContainer) {
	runner, ok := t.Subject.(CharmRunner)
	if !ok {
		return nil
	}
	for _, pod := range sim.Only[*corev1.Pod](t.Cluster.World().Objects().List(kind.Pod)) {
		for _, c := range pod.Status.ContainerStatuses {
			own, isWorkload := runner.UnitOf(pod, c.Name)
			if own != "" && c.State.Running != nil && !kind.Terminating(pod) {
				all = append(all, unitContainer{unit: own, name: c.Name, pod: sim.KeyOf(pod), isWorkload: isWorkload})
			}
		}
	}
	return slices.DeleteFunc(all, func(c unitContainer) bool { return (unit != "" && c.unit != unit) || (name != "" && c.name != name) })
}
