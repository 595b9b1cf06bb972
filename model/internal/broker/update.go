package broker

import (
	"encoding/json"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// update sends only the fields in which the plan differs from the one that was last applied.
func (s *Session) update(live, want kind.Object) error {
	before := s.App.Applied[appliedKey(live)]
	if before == nil {
		before = kind.Of(want).New() // Someone changed the stamp: send everything.
	}
	replacesLists := repeatsPort(before) || repeatsPort(want)
	before, after := withoutCommonSpec(s.withoutDropped(before, want), want)
	from, err := json.Marshal(before)
	if err != nil {
		return err
	}
	to, err := json.Marshal(after)
	if err != nil {
		return err
	}
	how, patch := types.StrategicMergePatchType, []byte(nil)
	if k := kind.Of(want); k.IsCustom() || k == kind.Definition || replacesLists {
		how = types.MergePatchType
		patch, err = jsonpatch.CreateMergePatch(from, to)
	} else {
		patch, err = strategicpatch.CreateTwoWayMergePatch(from, to, want)
	}
	if err != nil {
		return Lastingf("cannot update %s: %w", sim.KeyOf(want), err)
	}
	return s.Patch(live, how, patch)
}

// withoutDropped is for a patch that only merges the new containers into the old. It takes those that a sidecar has
// dropped out of what was last applied, so that the patch does not mention them.
func (s *Session) withoutDropped(before, want kind.Object) kind.Object {
	if !s.App.Charm.Sidecar || kind.Template(want) == nil {
		return before
	}
	dropped := func(old corev1.Container) bool {
		return !slices.ContainsFunc(kind.Template(want).Spec.Containers, func(c corev1.Container) bool { return c.Name == old.Name })
	}
	containers := kind.Template(before).Spec.Containers
	if !slices.ContainsFunc(containers, dropped) || !s.State.Defects.On(defects.RefreshKeepsContainers) {
		return before
	}
	before = kind.ShallowCopy(before)
	kind.Template(before).Spec.Containers = slices.DeleteFunc(slices.Clone(containers), dropped)
	return before
}

// withoutCommonSpec leaves out of two workloads a pod spec that they have in common, which is most of either.
func withoutCommonSpec(a, b kind.Object) (kind.Object, kind.Object) {
	if kind.Template(a) == nil || !kind.Same(&kind.Template(a).Spec, &kind.Template(b).Spec) {
		return a, b
	}
	a, b = kind.ShallowCopy(a), kind.ShallowCopy(b)
	kind.Template(a).Spec, kind.Template(b).Spec = corev1.PodSpec{}, corev1.PodSpec{}
	return a, b
}

// repeatsPort reports whether one number is listed for two protocols. A strategic merge would take them for one port.
func repeatsPort(o kind.Object) bool {
	repeats := func(numbers []int32) bool {
		slices.Sort(numbers)
		return len(slices.Compact(numbers)) < len(numbers)
	}
	if service, ok := o.(*corev1.Service); ok {
		var numbers []int32
		for _, port := range service.Spec.Ports {
			numbers = append(numbers, port.Port)
		}
		return repeats(numbers)
	}
	return kind.Template(o) != nil && slices.ContainsFunc(kind.Template(o).Spec.Containers, func(c corev1.Container) bool {
		var numbers []int32
		for _, port := range c.Ports {
			numbers = append(numbers, port.ContainerPort)
		}
		return repeats(numbers)
	})
}
