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
	in     *module
	config *tfjson.ConfigResource
	line   int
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
	declared  map[*tfjson.ConfigModule]map[string]*tfjson.ConfigResource
	// steps counts the references that were followed.
	steps int
}

func newTree(name string, part printed.Part, s *shown) (*tree, error) {
	t := &tree{
		file: name, start: part.Line, lines: addressLines(part), root: rootModule(s),
		declared: map[*tfjson.ConfigModule]map[string]*tfjson.ConfigResource{},
	}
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
			if state == nil || state.DeposedKey != "" {
				continue
			}
			if onlyData && (state.Mode != tfjson.DataResourceMode || seen[state.Address]) {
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
	r.Address, r.config = cmp.Or(r.Address, in.address+r.local()), t.configOf(r)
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
		return t.problem(r, "units and revision must be numbers") // Only a json.Number fails in another way.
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
