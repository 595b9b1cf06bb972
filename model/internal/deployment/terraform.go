package deployment

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/squall/squall/model/internal/printed"
	"github.com/squall/squall/sim/document"
)

// shown is the part of `terraform show -json` that is read. It serves for a state and for a plan.
type shown struct {
	FormatVersion string `json:"format_version"`
	Values        values `json:"values"`

	Planned values `json:"planned_values"`
	Prior   struct {
		Values values `json:"values"`
	} `json:"prior_state"`
	Changes   []tfjson.ResourceChange        `json:"resource_changes"`
	Variables map[string]tfjson.PlanVariable `json:"variables"`
	Config    tfjson.Config                  `json:"configuration"`
	Errored   bool                           `json:"errored"`
	Complete  *bool                          `json:"complete"`
}

type values struct {
	Root *tfjson.StateModule `json:"root_module"`
}

var terraformStart = regexp.MustCompile(`^\{\s*"(format_version|terraform_version)"`)

// fromTerraform returns the models in the last output of `terraform show -json` in a text.
func fromTerraform(name string, text []byte) ([]*Deployment, error) {
	var outputs []printed.Part
	var refusal error
	for part := range printed.Parts(text, nil) {
		if part.Kind == printed.BrokenJSON && terraformStart.Match(part.Text) {
			_, err := part.Parse(name)
			return nil, err
		}
		if part.Kind != printed.JSON {
			continue
		}
		isShown, cause := kindOf(part.Text)
		if isShown {
			outputs = append(outputs, part)
		} else if cause != "" && refusal == nil {
			refusal = &document.Error{File: name, Line: part.Line, Cause: cause}
		}
	}
	if len(outputs) == 0 {
		return nil, refusal
	}
	last := outputs[len(outputs)-1]
	models, err := readShown(name, last)
	for _, d := range models {
		if len(outputs) > 1 {
			d.warn(last.Line, "the file holds %d outputs of terraform show: took this one, the last", len(outputs))
		}
	}
	return models, err
}

// kindOf reports whether a JSON object is the output of `terraform show`, or else what to run if it is Terraform's.
func kindOf(object []byte) (isShown bool, cause string) {
	marks := []string{`"format_version"`, `"lineage"`, `"instances"`, `"@module"`, `"juju_`}
	if !slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(object, []byte(mark)) }) {
		return false, ""
	}
	var keys struct {
		Format   json.RawMessage `json:"format_version"`
		Lineage  json.RawMessage `json:"lineage"`
		Stored   json.RawMessage `json:"resources"`
		Logger   string          `json:"@module"`
		Resource json.RawMessage `json:"resource"`
	}
	_ = json.Unmarshal(object, &keys) // A key of another type is another program's.
	switch {
	case keys.Format != nil:
		return true, ""
	case keys.Lineage != nil, bytes.Contains(keys.Stored, []byte(`"instances"`)):
		return false, rawState
	case keys.Logger == "terraform.ui" || keys.Logger == "tofu.ui":
		return false, planLog
	case bytes.Contains(keys.Resource, []byte(`"juju_`)):
		return false, source
	}
	return false, ""
}

func readShown(name string, part printed.Part) ([]*Deployment, error) {
	refuse := func(cause string) ([]*Deployment, error) {
		return nil, &document.Error{File: name, Line: part.Line, Cause: cause}
	}
	if _, err := part.Parse(name); errors.Is(err, document.ErrLimit) {
		return nil, err
	}
	var s shown
	if err := document.UnmarshalJSON(name, part.Text, &s); err != nil {
		if problem, ok := errors.AsType[*document.Error](err); ok {
			problem.Line += part.Line - 1
		}
		return nil, err
	}
	if err := (&tfjson.State{FormatVersion: s.FormatVersion}).Validate(); err != nil {
		return refuse("not a format of Terraform's that Squall knows: " + err.Error())
	}
	if s.Errored {
		return refuse("Terraform could not finish this plan: mend its errors, and plan again")
	}
	t, err := newTree(name, part, &s)
	if err != nil {
		return nil, err
	}
	models, err := t.models()
	destroyed := slices.DeleteFunc(slices.Clone(s.Changes), func(c tfjson.ResourceChange) bool {
		return c.Change == nil || !c.Change.Actions.Delete() || c.DeposedKey != "" || (c.Type != application && c.Type != integration)
	})
	switch {
	case err != nil:
		return nil, err
	case len(models) == 0 && len(destroyed) > 0:
		return refuse("the plan leaves no juju_application: for what is there now, run " + showState)
	case len(models) == 0 && s.Planned.Root == nil && s.Values.Root == nil:
		return refuse("the state is empty: for what is not applied yet, run " + showPlan)
	case len(models) == 0:
		return refuse("Terraform's output has no juju_application, so there is nothing to deploy")
	}
	for _, d := range models {
		if len(destroyed) > 0 {
			d.ignore(t.line(destroyed[0].Address), "what the plan destroys is left out: %s", addresses(destroyed))
		}
		if s.Complete != nil && !*s.Complete {
			d.warn(part.Line, "Terraform says that the plan is not complete, as with -target: what it leaves for later is missing")
		}
	}
	return models, nil
}

func addresses(changes []tfjson.ResourceChange) string {
	const most = 10
	list := changes[0].Address
	for _, c := range changes[1:min(len(changes), most)] {
		list += ", " + c.Address
	}
	if len(changes) > most {
		list += " and " + strconv.Itoa(len(changes)-most) + " more"
	}
	return list
}

// The types of resource that make up a deployment.
const (
	application = "juju_application"
	integration = "juju_integration"
	model       = "juju_model"
	offer       = "juju_offer"
)

// resource is one instance of a resource or of a data source.
type resource struct {
	*tfjson.StateResource
	in   *module
	line int
	// key is its index under count or for_each.
	key string
	// attributes holds the known values, and unknown says which others will be known after apply.
	attributes
	unknown, sensitive marks
}

func (r *resource) isManaged(kind string) bool {
	return r.Type == kind && r.Mode != tfjson.DataResourceMode
}

// local returns its address within its module, with no index.
func (r *resource) local() string {
	if r.Mode == tfjson.DataResourceMode {
		return "data." + r.Type + "." + r.StateResource.Name
	}
	return r.Type + "." + r.StateResource.Name
}

// tree holds the resources of all modules.
type tree struct {
	file      string
	start     int
	lines     map[string]int
	resources []*resource
	root      *module
	// steps counts the references that were followed.
	steps int
}

func newTree(name string, part printed.Part, s *shown) (*tree, error) {
	t := &tree{file: name, start: part.Line, lines: addressLines(part), root: rootModule(s)}
	changes := map[string]*tfjson.Change{}
	for _, c := range s.Changes {
		if c.DeposedKey == "" {
			changes[c.Address] = c.Change
		}
	}
	seen := map[string]bool{}
	var errs []error
	var walk func(m *tfjson.StateModule, onlyData bool)
	walk = func(m *tfjson.StateModule, onlyData bool) {
		if m == nil {
			return
		}
		in := t.root.descend(m.Address)
		for _, state := range m.Resources {
			if state == nil || state.DeposedKey != "" || (onlyData && (state.Mode != tfjson.DataResourceMode || seen[state.Address])) {
				continue
			}
			seen[state.Address] = true
			errs = append(errs, t.add(in, state, changes[state.Address]))
		}
		for _, child := range m.ChildModules {
			walk(child, onlyData)
		}
	}
	walk(cmp.Or(s.Planned.Root, s.Values.Root), false)
	// The data sources that were read while planning are only in the prior state.
	walk(s.Prior.Values.Root, true)
	return t, errors.Join(errs...)
}

func (t *tree) add(in *module, state *tfjson.StateResource, change *tfjson.Change) error {
	r := &resource{StateResource: state, in: in, line: t.line(state.Address), key: textOf(state.Index)}
	r.Address = cmp.Or(r.Address, in.address+r.local())
	t.resources = append(t.resources, r)
	in.resources[r.local()] = append(in.resources[r.local()], r)
	if !slices.Contains([]string{application, integration, model, offer}, r.Type) {
		return nil
	}
	_ = json.Unmarshal(state.SensitiveValues, &r.sensitive.tree) // Terraform 0.14 has none.
	if change != nil {
		r.unknown = marks{change.AfterUnknown}
		if change.AfterSensitive != nil {
			r.sensitive = marks{change.AfterSensitive}
		}
	}
	encoded, _ := json.Marshal(state.AttributeValues) // They were decoded from JSON.
	err := json.Unmarshal(encoded, &r.attributes)
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return t.problem(r, mistyped.Field+" is not of the type that the juju provider gives it")
	} else if err != nil {
		return t.problem(r, err.Error())
	}
	return nil
}

func (t *tree) problem(r *resource, cause string) error {
	return &document.Error{File: t.file, Line: r.line, Cause: r.Address + ": " + cause}
}

func (t *tree) line(address string) int { return cmp.Or(t.lines[address], t.start) }

var addressKey = regexp.MustCompile(`^\s*"address": *(".*?"),?\s*$`)

// addressLines finds the resources of an indented output. Terraform's own is one line.
func addressLines(part printed.Part) map[string]int {
	lines, number := map[string]int{}, part.Line
	for line := range bytes.Lines(part.Text) {
		var address string
		if found := addressKey.FindSubmatch(line); found != nil && json.Unmarshal(found[1], &address) == nil {
			lines[address] = cmp.Or(lines[address], number)
		}
		number++
	}
	return lines
}

// marks is a value's shape, with true where it is sensitive or unknown.
type marks struct{ tree any }

// at returns the marks of a key. What is marked as a whole is marked in every part.
func (m marks) at(key string) marks {
	if keys, ok := m.tree.(map[string]any); ok {
		return marks{keys[key]}
	}
	return marks{m.tree == true}
}

func (m marks) whole() bool { return m.tree == true }

func (m marks) anywhere() bool {
	switch tree := m.tree.(type) {
	case map[string]any:
		for _, inner := range tree {
			if (marks{inner}).anywhere() {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(tree, func(inner any) bool { return marks{inner}.anywhere() })
	}
	return m.whole()
}

// textOf returns a scalar of JSON as text, and anything else as "".
func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case bool:
		return strconv.FormatBool(value)
	}
	return ""
}
