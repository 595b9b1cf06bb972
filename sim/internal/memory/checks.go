package memory

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/api/validation"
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
