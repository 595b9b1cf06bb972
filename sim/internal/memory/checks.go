package memory

import (
	"fmt"
	"net/http"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// need, needAny, formatOf and forbid are about a field below a path, and build its path only for a mistake.

func (p *problems) need(path *field.Path, name, value string) { p.needAny(path, name, len(value)) }

func (p *problems) needAny(path *field.Path, name string, length int) {
	if length == 0 {
		p.add(field.Required(path.Child(name), ""))
	}
}

func (p *problems) formatOf(path *field.Path, name, value string, check func(string) []string) {
	p.need(path, name, value)
	p.formatIfSet(path, name, value, check)
}

func (p *problems) forbid(path *field.Path, name string, wrong bool, why string) {
	if wrong {
		p.add(field.Forbidden(path.Child(name), why))
	}
}

func (p *problems) ip(path *field.Path, address string) {
	p.add(formats.IsValidIPForLegacyField(path, address, false, nil)...)
}

func count(conditions ...bool) (n int) {
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}

// pointersSet counts the members of a union that are set.
func pointersSet[T any](union *T) (n int) {
	v := reflect.ValueOf(union).Elem()
	for i := range v.NumField() {
		n += count(!v.Field(i).IsNil())
	}
	return n
}

const lastPort = 65535

func (p *problems) port(path *field.Path, port int32) {
	if port < 1 || port > lastPort {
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

// unexplained is an error with no reason, as the real server gives for a few mistakes of the client's.
func unexplained(message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusInternalServerError, Message: message,
	}}
}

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
