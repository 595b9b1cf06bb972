// Package deployment reads what is deployed from the output of `juju status` or of `terraform show -json`.
package deployment

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/document"
)

// Deployment is what one Juju model holds. Every Line in it is one of the file's.
type Deployment struct {
	Line int
	// Version is that of Juju, as three numbers, if the file gives one.
	Version      string
	Applications []*Application
	Relations    []printed.Relation
	Notes        []Note

	// names holds what the model may be called, the best name first.
	names []string
	// machinesAt is a line which shows that it is a machine model, or 0.
	machinesAt int
}

// Application is one application of a deployment.
type Application struct {
	Line                              int
	Name, Charm, Channel, Constraints string
	// Path is that of a local charm, which may not be at hand.
	Path          string
	Scale         int
	Trust, Expose bool
	Config        map[string]string
	// Sensitive holds the options whose values must not be shown.
	Sensitive map[string]bool
	// Storage holds a directive for each store. AllStorage says that the charm has no other.
	Storage    map[string]string
	AllStorage bool
	// Podspec says what shows that the charm is a podspec charm, if anything does.
	Podspec string
	// Stateless and Stateful say what its pods are known by, if the file shows that.
	Stateless, Stateful bool
}

// Note is a warning.
type Note struct {
	Line int
	Text string
	// Ignored says that it names something which has no effect.
	Ignored bool
}

func (d *Deployment) warn(line int, format string, args ...any) {
	d.Notes = append(d.Notes, Note{Line: line, Text: fmt.Sprintf(format, args...)})
}

func (d *Deployment) ignore(line int, format string, args ...any) {
	d.Notes = append(d.Notes, Note{Line: line, Text: fmt.Sprintf(format, args...), Ignored: true})
}

// Read returns the deployment in a file, or nil if the file is of another kind. If it holds several models, model
// names the one to take.
func Read(name string, data []byte, model string) (*Deployment, error) {
	if isBinaryPlan(data) {
		return nil, &document.Error{File: name, Cause: BinaryPlan}
	}
	text, err := printed.Text(name, data)
	if err != nil {
		return nil, nil // Its own reader says why it is not text.
	}
	models, err := fromTerraform(name, text)
	if models == nil && err == nil {
		models, err = fromStatus(name, text)
	}
	switch {
	case err != nil:
		return nil, err
	case models == nil:
		return nil, otherForm(name, text)
	}
	return choose(name, models, model)
}

var changingCommand = regexp.MustCompile(`(?m)^(.{0,200}?[$#%>❯] +|[\s-]*["']?)(sudo +)?(\w+\.)?juju +` +
	`(deploy|integrate|relate|refresh|(add|remove)-(unit|relation|application|storage)|scale-application|upgrade-|destroy-model)`)

// Is reports whether [Read] gives a deployment or an error. A pasted session that changes the model is no deployment,
// whatever it printed on the way.
func Is(name string, data []byte) bool {
	if d, err := Read(name, data, ""); d == nil && err == nil {
		return false
	}
	text, _ := printed.Text(name, data)
	for part := range printed.Parts(text, nil) {
		if part.Kind == printed.Prose && bytes.Contains(part.Text, []byte("juju ")) && changingCommand.Match(part.Text) {
			return isSource(name)
		}
	}
	return true
}

// choose never merges models.
func choose(file string, models []*Deployment, wanted string) (*Deployment, error) {
	var fitting, others []*Deployment
	for _, d := range models {
		if slices.Contains(d.names, wanted) || (wanted == "" && d.machinesAt == 0) {
			fitting = append(fitting, d)
		} else {
			others = append(others, d)
		}
	}
	refuse := func(line int, cause string) (*Deployment, error) {
		return nil, &document.Error{File: file, Line: line, Cause: cause}
	}
	switch {
	case len(fitting) > 1:
		return refuse(fitting[1].Line, "the file holds several models: choose one with squall check --model, from "+listOf(fitting))
	case len(fitting) == 0 && wanted != "":
		return refuse(0, fmt.Sprintf("--model %s is not in the file, which holds %s", wanted, listOf(models)))
	}
	d := slices.Concat(fitting, others)[0]
	switch {
	case d.machinesAt > 0:
		return refuse(d.machinesAt, "this is a machine model: Squall models Kubernetes only")
	case len(d.Applications) == 0:
		return refuse(d.Line, "the model has no applications, so there is nothing to deploy")
	case len(others) > 0:
		d.ignore(others[0].Line, "only the model %s is taken, and not %s", d.names[0], listOf(others))
	}
	return d, nil
}

func listOf(models []*Deployment) string {
	const most = 20
	var names []string
	for _, d := range models[:min(len(models), most)] {
		kind := ""
		if d.machinesAt > 0 {
			kind = ", on machines"
		}
		name := cmp.Or(d.names[0], "one with no name")
		names = append(names, fmt.Sprintf("%s (applications: %d%s)", name, len(d.Applications), kind))
	}
	if len(models) > most {
		names = append(names, "and more")
	}
	return strings.Join(names, ", ")
}
