package hosted

import (
	"slices"
	"strings"

	"github.com/squall/squall/properties/internal/edits"
	"github.com/squall/squall/properties/internal/ignored"
	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// remarks holds what the cluster has ignored, over all of a subject's runs. Those take turns.
type remarks struct {
	ignored  ignored.Notes
	warnings []string
	// fields holds why each part of the CRDs is left alone, and nothing for one that may be changed.
	fields map[string]string
}

// observe looks at each new spec that the controller, the test or its set-up writes.
func (r *remarks) observe(e sim.Event) {
	c, ok := e.Fact.(sim.Change)
	if !ok || e.By.Role == sim.Fault || (e.By.Role == sim.Cluster && e.By != install.Installer) {
		return
	}
	// Some kinds count no generations.
	sameSpec := c.Op == sim.Modified && c.New.GetGeneration() != 0 && c.New.GetGeneration() == c.Old.GetGeneration()
	if c.Op != sim.Deleted && !sameSpec {
		// Names may be drawn, so only the kind and the writer are given.
		r.ignored.AddObject(c.New, func(string) string { return c.Kind.Kind + " written by " + e.By.Name })
	}
}

func (r *remarks) warn(warnings ...string) {
	for _, warning := range warnings {
		if !slices.Contains(r.warnings, warning) {
			r.warnings = append(r.warnings, warning)
		}
	}
}

func (r *remarks) all() []string { return slices.Concat(r.warnings, r.ignored.Lines()) }

func (r *remarks) addTo(summary *report.Summary) {
	summary.Warnings = append(summary.Warnings, r.all()...)
	summary.NotModelled = append(summary.NotModelled, r.ignored.Lines()...)
}

// noteFields keeps why a part is left alone, unless it is changed in another object of its kind.
func (r *remarks) noteFields(k *kind.Kind, fields []edits.Field, untried map[string]string) {
	if r.fields == nil {
		r.fields = map[string]string{}
	}
	for path, why := range untried {
		if _, seen := r.fields[fieldName(k, path)]; !seen {
			r.fields[fieldName(k, path)] = why
		}
	}
	for _, f := range fields {
		r.fields[fieldName(k, f.Path.String())] = ""
	}
}

func fieldName(k *kind.Kind, path string) string { return strings.ToLower(k.Kind) + " " + path }
