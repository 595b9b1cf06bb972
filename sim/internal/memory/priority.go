package memory

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const highestUserPriority = 1_000_000_000

var priorityClassKind = kind.Of(&schedulingv1.PriorityClass{})

// systemPriorities are the classes that every cluster has. Like the server's other own objects, they are not listed.
var systemPriorities = map[string]int32{"system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000}

var priorityClassRules = typedRules[*schedulingv1.PriorityClass]{
	outdates: func(_, _ kind.Object) bool { return false },
	defaults: func(class *schedulingv1.PriorityClass) { orNew(&class.PreemptionPolicy, corev1.PreemptLowerPriority) },
	validate: validatePriorityClass,
	vet:      refuseSecondDefault,
}

func refuseSecondDefault(s *Server, class, old *schedulingv1.PriorityClass) error {
	if !class.GlobalDefault {
		return nil
	}
	other := s.defaultPriorityClass()
	if other == nil || (old != nil && other.Name == class.Name) {
		return nil
	}
	return apierrors.NewForbidden(priorityClassKind.GroupResource(), class.Name,
		fmt.Errorf("PriorityClass %v is already marked as default. Only one default can exist", other.Name))
}

func validatePriorityClass(class, old *schedulingv1.PriorityClass) field.ErrorList {
	var p problems
	valuePath, policyPath := field.NewPath("value"), field.NewPath("preemptionPolicy")
	if strings.HasPrefix(class.Name, "system-") {
		value, known := systemPriorities[class.Name]
		if !known || value != class.Value || class.GlobalDefault {
			p.add(field.Forbidden(metadataPath.Child("name"),
				"priority class names with 'system-' prefix are reserved for system use only"))
		}
	} else if class.Value > highestUserPriority {
		p.add(field.Forbidden(valuePath, fmt.Sprint("maximum allowed value of a user defined priority is ", highestUserPriority)))
	}
	oneOf(&p, policyPath, *class.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	if old != nil {
		if class.Value != old.Value {
			p.add(field.Forbidden(valuePath, "may not be changed in an update."))
		}
		p.immutable(policyPath, class.PreemptionPolicy, old.PreemptionPolicy)
	}
	return p.list()
}

func (s *Server) defaultPriorityClass() *schedulingv1.PriorityClass {
	if s.world.Objects().Count(priorityClassKind) == 0 {
		return nil
	}
	for _, class := range sim.Only[*schedulingv1.PriorityClass](s.Matching(sim.Request{Kind: priorityClassKind})) {
		if class.GlobalDefault {
			return class
		}
	}
	return nil
}

// resolvePriority gives a new pod the priority and the preemption policy of its class.
func (s *Server) resolvePriority(pod *corev1.Pod) error {
	spec := &pod.Spec
	priority, isSystem := systemPriorities[spec.PriorityClassName]
	policy := corev1.PreemptLowerPriority
	var class *schedulingv1.PriorityClass
	if spec.PriorityClassName == "" {
		class = s.defaultPriorityClass()
	} else if !isSystem {
		class, _ = s.Get(sim.Key{Kind: priorityClassKind, Name: spec.PriorityClassName}).(*schedulingv1.PriorityClass)
		if class == nil {
			return refusePod(pod, "no PriorityClass with name %v was found", spec.PriorityClassName)
		}
	}
	if class != nil {
		spec.PriorityClassName, priority = class.Name, class.Value
		policy = *cmp.Or(class.PreemptionPolicy, &policy) // A class that an earlier release stored may have none.
	}
	orNew(&spec.Priority, priority)
	orNew(&spec.PreemptionPolicy, policy)
	const computed = "must not be provided in pod spec; priority admission controller computed %v from the given PriorityClass name"
	if *spec.Priority != priority {
		return refusePod(pod, "the integer value of priority (%d) "+computed, *spec.Priority, priority)
	}
	if *spec.PreemptionPolicy != policy {
		return refusePod(pod, "the string value of PreemptionPolicy (%s) "+computed, *spec.PreemptionPolicy, policy)
	}
	return nil
}

// refusePod names a pod as admission plugins do, which run before a name is generated.
func refusePod(pod *corev1.Pod, format string, arguments ...any) error {
	name := pod.Name
	if pod.GenerateName != "" && len(name) == len(pod.GenerateName)+generatedSuffix {
		name = pod.GenerateName
	}
	return apierrors.NewForbidden(kind.Pod.GroupResource(), name, fmt.Errorf(format, arguments...))
}

const generatedSuffix = 5
