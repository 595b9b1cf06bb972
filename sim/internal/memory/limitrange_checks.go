package memory

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var limitRangeRules = typedRules[*corev1.LimitRange]{
	createsOnUpdate: true,
	defaults: func(limits *corev1.LimitRange) {
		for i := range limits.Spec.Limits {
			item := &limits.Spec.Limits[i]
			roundUp(item.Max, item.Min, item.Default, item.DefaultRequest, item.MaxLimitRequestRatio)
			if item.Type == corev1.LimitTypeContainer {
				fillFrom(&item.Default, item.Max)
				fillFrom(&item.DefaultRequest, item.Default)
				fillFrom(&item.DefaultRequest, item.Min)
			}
		}
	},
	validate: func(limits, _ *corev1.LimitRange) field.ErrorList {
		var p problems
		types := map[string]bool{}
		for i := range limits.Spec.Limits {
			item, path := &limits.Spec.Limits[i], specPath.Child("limits").Index(i)
			p.unique(path.Child("type"), string(item.Type), types)
			p.limitItem(path, item)
			p.limitOrder(path, item)
		}
		return p.list()
	},
}

// fillFrom adds the resources that a list lacks, to a copy of it.
func fillFrom(list *corev1.ResourceList, source corev1.ResourceList) {
	for name, quantity := range source {
		if _, has := (*list)[name]; has {
			continue
		}
		filled := corev1.ResourceList{name: quantity}
		for name, quantity := range *list {
			filled[name] = quantity
		}
		*list = filled
	}
}

func (p *problems) limitItem(path *field.Path, item *corev1.LimitRangeItem) {
	format := anyResourceName
	switch item.Type {
	case corev1.LimitTypeContainer:
		format = containerResourceName
	case corev1.LimitTypePod:
		format = containerResourceName
		if len(item.Default)+len(item.DefaultRequest) > 0 {
			p.add(field.Forbidden(path.Child("default"), "may not be specified when `type` is 'Pod'"))
		}
	case corev1.LimitTypePersistentVolumeClaim:
		_, hasMin := item.Min[corev1.ResourceStorage]
		_, hasMax := item.Max[corev1.ResourceStorage]
		if !hasMin && !hasMax {
			p.add(field.Required(path.Child("limits"), "either minimum or maximum storage value is required, but neither was provided"))
		}
	default:
		if !isPrefixed(corev1.ResourceName(item.Type)) || len(isQualifiedName(string(item.Type))) > 0 {
			p.add(field.Invalid(path.Child("type"), item.Type, "must be a standard limit type or fully qualified"))
		}
	}
	p.resourceNames(path.Child("maxLimitRequestRatio"), item.MaxLimitRequestRatio, format)
	for _, bound := range boundsOf(item) {
		p.resourceNames(path.Child(bound.name), bound.list, format)
	}
}

type limitBound struct {
	name string
	list corev1.ResourceList
}

// boundsOf returns an item's lists, from the one that must be lowest.
func boundsOf(item *corev1.LimitRangeItem) []limitBound {
	return []limitBound{{"min", item.Min}, {"defaultRequest", item.DefaultRequest}, {"default", item.Default}, {"max", item.Max}}
}

func (p *problems) limitOrder(path *field.Path, item *corev1.LimitRangeItem) {
	bounds := boundsOf(item)
	for i, lower := range bounds {
		for _, upper := range bounds[i+1:] {
			for name, low := range lower.list {
				high, has := upper.list[name]
				if has && low.Cmp(high) > 0 {
					p.add(field.Invalid(path.Child(lower.name).Key(string(name)), low.String(),
						fmt.Sprintf("%s value %s is greater than %s value %s", lower.name, &low, upper.name, &high)))
				}
			}
		}
	}
	for name, request := range item.DefaultRequest {
		limit, has := item.Default[name]
		if has && !mayOvercommit(name) && request.Cmp(limit) != 0 {
			p.add(field.Invalid(path.Child("defaultRequest").Key(string(name)), request.String(),
				fmt.Sprintf("default value %s must equal to defaultRequest value %s in %s", &limit, &request, name)))
		}
	}
	for name, ratio := range item.MaxLimitRequestRatio {
		at := path.Child("maxLimitRequestRatio").Key(string(name))
		low, hasMin := item.Min[name]
		high, hasMax := item.Max[name]
		if ratio.CmpInt64(1) < 0 {
			p.add(field.Invalid(at, ratio.String(), fmt.Sprintf("ratio %s is less than 1", &ratio)))
		}
		widest := high.AsApproximateFloat64() / low.AsApproximateFloat64()
		if hasMin && hasMax && ratio.AsApproximateFloat64() > widest {
			p.add(field.Invalid(at, ratio.String(), fmt.Sprintf("ratio %s is greater than max/min = %f", &ratio, widest)))
		}
	}
}
