package memory

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

const limitRangerAnnotation = "kubernetes.io/limit-ranger"

var limitRangeKind = kind.Of(&corev1.LimitRange{})

// applyLimitDefaults gives a new pod's containers the requests and limits that they leave to the namespace.
func (s *Server) applyLimitDefaults(r *request, o kind.Object) {
	pod, isPod := o.(*corev1.Pod)
	if !isPod {
		return
	}
	for _, limits := range s.inNamespace(limitRangeKind, r) {
		// Of a range's items, only one can be for containers.
		for _, item := range limits.(*corev1.LimitRange).Spec.Limits {
			if item.Type == corev1.LimitTypeContainer {
				defaultResources(pod, item)
			}
		}
	}
}

func defaultResources(pod *corev1.Pod, item corev1.LimitRangeItem) {
	var notes []string
	fill := func(list *corev1.ResourceList, defaults corev1.ResourceList, what string) {
		var added []string
		for _, name := range slices.Sorted(maps.Keys(defaults)) {
			if _, given := (*list)[name]; !given {
				added = append(added, string(name))
			}
		}
		if added != nil {
			filled := maps.Clone(defaults)
			maps.Copy(filled, *list)
			*list, notes = filled, append(notes, strings.Join(added, ", ")+what)
		}
	}
	fillEach := func(shared []corev1.Container, sort string) []corev1.Container {
		containers := slices.Clone(shared)
		for i := range containers {
			c := &containers[i]
			fill(&c.Resources.Requests, item.DefaultRequest, " request for "+sort+" "+c.Name)
			fill(&c.Resources.Limits, item.Default, " limit for "+sort+" "+c.Name)
		}
		return containers
	}
	pod.Spec.Containers = fillEach(pod.Spec.Containers, "container")
	pod.Spec.InitContainers = fillEach(pod.Spec.InitContainers, "init container")
	if notes != nil {
		note := labels.Set{limitRangerAnnotation: "LimitRanger plugin set: " + strings.Join(notes, "; ")}
		pod.Annotations = labels.Merge(pod.Annotations, note)
	}
}

// checkLimits holds a new pod, or a claim, to the bounds of its namespace.
func (s *Server) checkLimits(r *request, o, old kind.Object) error {
	isNewPod := r.Kind == kind.Pod && old == nil
	isLiveClaim := r.Kind == kind.Claim && r.Subresource == "" && (old == nil || !kind.Terminating(old))
	if !isNewPod && !isLiveClaim {
		return nil
	}
	for _, limits := range sim.Only[*corev1.LimitRange](s.inNamespace(limitRangeKind, r)) {
		var errs []error
		for _, item := range limits.Spec.Limits {
			for _, asked := range askedOf(o, item.Type) {
				errs = append(errs, breaches(item, asked)...)
			}
		}
		if len(errs) > 0 {
			return apierrors.NewForbidden(r.Kind.GroupResource(), r.Name, utilerrors.NewAggregate(errs))
		}
	}
	return nil
}

// askedOf returns the requests and limits of each part of an object that a type of limit is about.
func askedOf(o kind.Object, about corev1.LimitType) (asked []corev1.ResourceRequirements) {
	pod, isPod := o.(*corev1.Pod)
	switch {
	case !isPod && about == corev1.LimitTypePersistentVolumeClaim:
		asked = append(asked, corev1.ResourceRequirements{Requests: o.(*corev1.PersistentVolumeClaim).Spec.Resources.Requests})
	case isPod && about == corev1.LimitTypePod:
		options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
		asked = append(asked, corev1.ResourceRequirements{
			Requests: resourcehelper.PodRequests(pod, options), Limits: resourcehelper.PodLimits(pod, options),
		})
	case isPod && about == corev1.LimitTypeContainer:
		for _, c := range slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers) {
			asked = append(asked, c.Resources)
		}
	}
	return asked
}

func breaches(item corev1.LimitRangeItem, asked corev1.ResourceRequirements) (errs []error) {
	check := func(bounds corev1.ResourceList, format string, breach func(bound resource.Quantity, request, limit amount) string) {
		for _, name := range slices.Sorted(maps.Keys(bounds)) {
			bound := bounds[name]
			how := breach(bound, amountIn(asked.Requests, name, "request"), amountIn(asked.Limits, name, "limit"))
			if how != "" {
				errs = append(errs, fmt.Errorf(format+" per %s is %s%s", name, item.Type, bound.String(), how))
			}
		}
	}
	check(item.Min, "minimum %s usage", func(bound resource.Quantity, request, limit amount) string {
		return cmp.Or(request.missing(), request.beyond(bound, -1), limit.beyond(bound, -1))
	})
	check(item.Max, "maximum %s usage", func(bound resource.Quantity, request, limit amount) string {
		if item.Type == corev1.LimitTypePersistentVolumeClaim {
			limit = request
		}
		return cmp.Or(limit.missing(), limit.beyond(bound, +1), request.beyond(bound, +1))
	})
	if item.Type != corev1.LimitTypePersistentVolumeClaim {
		check(item.MaxLimitRequestRatio, "%s max limit to request ratio", breachOfRatio)
	}
	return errs
}

// amount is a request or a limit. Its methods return the end of a refusal, or nothing.
type amount struct {
	resource.Quantity
	what  string
	given bool
}

func amountIn(list corev1.ResourceList, name corev1.ResourceName, what string) amount {
	quantity, given := list[name]
	return amount{quantity, what, given}
}

func (a amount) missing() string {
	if a.given {
		return ""
	}
	return ".  No " + a.what + " is specified"
}

func (a amount) beyond(bound resource.Quantity, side int) string {
	if !a.given || a.Cmp(bound) != side {
		return ""
	}
	return ", but " + a.what + " is " + a.String()
}

func breachOfRatio(bound resource.Quantity, request, limit amount) string {
	for _, a := range []amount{request, limit} {
		if a.IsZero() {
			return fmt.Sprintf(", but no %s is specified or %[1]s is 0", a.what)
		}
	}
	ratio := float64(limit.MilliValue()) / float64(request.MilliValue())
	if ratio*1000 <= float64(bound.MilliValue()) {
		return ""
	}
	return fmt.Sprintf(", but provided ratio is %f", ratio)
}
