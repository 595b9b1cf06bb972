package memory

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var (
	specPath         = field.NewPath("spec")
	statusPath       = field.NewPath("status")
	templatePath     = specPath.Child("template")
	templateSpecPath = templatePath.Child("spec")
)

// problems collects what is wrong with an object.
type problems field.ErrorList

func (p *problems) add(errs ...*field.Error) { *p = append(*p, errs...) }

func (p *problems) list() field.ErrorList { return field.ErrorList(*p) }

func (p *problems) required(path *field.Path, value string) {
	if value == "" {
		p.add(field.Required(path, ""))
	}
}

// format records the messages of one of apimachinery's format checks.
func (p *problems) format(path *field.Path, value string, check func(string) []string) {
	if value == "" {
		p.add(field.Required(path, ""))
		return
	}
	for _, message := range check(value) {
		p.add(field.Invalid(path, value, message))
	}
}

func (p *problems) port(path *field.Path, port int32) {
	if port < 1 || port > 65535 {
		p.add(field.Invalid(path, port, "must be between 1 and 65535, inclusive"))
	}
}

func (p *problems) notNegative(path *field.Path, n int32) {
	p.add(validation.ValidateNonnegativeField(int64(n), path)...)
}

// notNegatives checks the fields below a path, of which some may be unset.
func (p *problems) notNegatives(path *field.Path, numbers map[string]*int32) {
	for name, n := range numbers {
		if n != nil && *n < 0 {
			p.notNegative(path.Child(name), *n)
		}
	}
}

func (p *problems) unique(path *field.Path, value string, seen map[string]bool) {
	if seen[value] {
		p.add(field.Duplicate(path, value))
	}
	seen[value] = true
}

func oneOf[T ~string](p *problems, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		p.add(field.NotSupported(path, value, slices.Clone(allowed))) // The copy keeps the list off the heap.
	}
}

// oneOfIfSet is oneOf for a field below a path that may be unset.
func oneOfIfSet[T ~string](p *problems, path *field.Path, name string, value *T, allowed ...T) {
	if value != nil && !slices.Contains(allowed, *value) {
		oneOf(p, path.Child(name), *value, allowed...)
	}
}

// inRange checks a number below a path, which may be unset.
func inRange[T int32 | int64](p *problems, path *field.Path, name string, n *T, low, high int) {
	if n != nil && (int(*n) < low || int(*n) > high) {
		p.add(field.Invalid(path.Child(name), *n, formats.InclusiveRangeError(low, high)))
	}
}

// atLeast checks a number below a path, which may be unset.
func atLeast[T int32 | int64](p *problems, path *field.Path, name string, n *T, low T) {
	if n != nil && *n < low {
		p.add(field.Invalid(path.Child(name), *n, fmt.Sprint("must be greater than or equal to ", low)))
	}
}

// formatIfSet is format for a field below a path that may be empty.
func (p *problems) formatIfSet(path *field.Path, name, value string, check func(string) []string) {
	if value != "" && len(check(value)) > 0 {
		p.format(path.Child(name), value, check)
	}
}

func (p *problems) selector(path *field.Path, selector *metav1.LabelSelector) {
	if selector != nil && (len(selector.MatchExpressions) > 0 || !plainLabels(selector.MatchLabels)) {
		p.add(metavalidation.ValidateLabelSelector(selector, metavalidation.LabelSelectorValidationOptions{}, path)...)
	}
}

func (p *problems) labels(path *field.Path, labels map[string]string) {
	if !plainLabels(labels) {
		p.add(metavalidation.ValidateLabels(labels, path)...)
	}
}

func (p *problems) immutable(path *field.Path, value, old any) {
	p.add(validation.ValidateImmutableField(value, old, path)...)
}

// pathSegmentName is the format of a name that only has to fit into a URL.
func pathSegmentName(name string, _ bool) []string { return content.IsPathSegmentName(name) }

func isTrue(flag *bool) bool { return flag != nil && *flag }

// orDefault sets a field that holds its zero value.
func orDefault[T comparable](target *T, value T) {
	var zero T
	if *target == zero {
		*target = value
	}
}

// orNew sets a pointer field that is nil.
func orNew[T comparable](target **T, value T) {
	if *target == nil {
		*target = new(value)
	}
}
