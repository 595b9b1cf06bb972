package deployment

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// A plan leaves out the values that are not known until apply. Its configuration says what each of them refers to,
// though not what is computed from that, and it leaves out local values.

// module is one instance of a module.
type module struct {
	address, key string
	parent       *module
	// call is nil for the root, which has the plan's variables.
	call      *tfjson.ModuleCall
	variables map[string]tfjson.PlanVariable
	config    *tfjson.ConfigModule
	// resources and calls go by an address within the module that has no index.
	resources map[string][]*resource
	calls     map[string][]*module
	children  map[string]*module
}

func newModule(config *tfjson.ConfigModule) *module {
	if config == nil {
		config = &tfjson.ConfigModule{}
	}
	return &module{
		config: config, resources: map[string][]*resource{}, calls: map[string][]*module{}, children: map[string]*module{},
	}
}

func rootModule(s *shown) *module {
	m := newModule(s.Config.RootModule)
	m.variables = s.Variables
	return m
}

var moduleStep = regexp.MustCompile(`module\.([^.\[]+)(?:\[("(?:[^"\\]|\\.)*"|\d+)\])?`)

// descend returns the module at an address such as module.a["x"].module.b.
func (m *module) descend(address string) *module {
	const deepest = 200
	for _, step := range moduleStep.FindAllStringSubmatch(address, deepest) {
		m = m.child(step[0], step[1], unquoted(step[2]))
	}
	return m
}

func (m *module) child(step, name, key string) *module {
	if known := m.children[step]; known != nil {
		return known
	}
	call := m.config.ModuleCalls[name]
	if call == nil {
		call = &tfjson.ModuleCall{}
	}
	child := newModule(call.Module)
	child.address, child.key, child.parent, child.call = m.address+step+".", key, m, call
	m.children[step], m.calls[name] = child, append(m.calls[name], child)
	return child
}

func unquoted(key string) string {
	if text, err := strconv.Unquote(key); err == nil {
		return text
	}
	return key
}

// scope is where an expression stands: in a module, and in one instance of a resource or of a call.
type scope struct {
	in      *module
	key     string
	forEach *tfjson.Expression
}

// expressions returns how a resource is configured, and the scope of that. A state does not say.
func (r *resource) expressions() (map[string]*tfjson.Expression, scope) {
	if r.config == nil {
		return nil, scope{in: r.in}
	}
	return r.config.Expressions, scope{r.in, r.key, r.config.ForEachExpression}
}

// configOf returns a resource's configuration, which all instances of its module share, or nil.
func (t *tree) configOf(r *resource) *tfjson.ConfigResource {
	declared := t.declared[r.in.config]
	if declared == nil {
		declared = map[string]*tfjson.ConfigResource{}
		for _, c := range r.in.config.Resources {
			if c != nil {
				declared[c.Address] = c
			}
		}
		t.declared[r.in.config] = declared
	}
	return declared[r.local()]
}

func refers(e *tfjson.Expression) bool {
	return e != nil && e.ExpressionData != nil && len(e.References) > 0
}

// origin is what an expression may take its value from.
type origin struct {
	resources []*resource
	constants []string
	// lost holds the references that lead no further, such as local values.
	lost []string
}

func (o *origin) add(more origin) {
	o.resources, o.constants = append(o.resources, more.resources...), append(o.constants, more.constants...)
	o.lost = append(o.lost, more.lost...)
}

// only returns the one resource of a type among the origins, or nil.
func (o origin) only(kind string) *resource {
	var found *resource
	for _, r := range o.resources {
		switch {
		case r.Type != kind, r == found:
		case found != nil:
			return nil
		default:
			found = r
		}
	}
	return found
}

// constant returns the value of an expression that comes from one constant alone, or "".
func (o origin) constant() string {
	if len(o.constants) != 1 || len(o.resources)+len(o.lost) > 0 {
		return ""
	}
	return o.constants[0]
}

const (
	maxSteps = 5_000_000
	// longestTrail ends references that go round in a circle.
	longestTrail = 50
)

var referenceStep = regexp.MustCompile(`\["(?:[^"\\]|\\.)*"\]|\[\d+\]|[^.\[]+`)

// follow returns the origin of what lies at a path within an expression.
func (t *tree) follow(s scope, e *tfjson.Expression, path []string, depth int) (o origin) {
	if e == nil || e.ExpressionData == nil {
		return o
	}
	if len(e.References) == 0 {
		return constantAt(e.ConstantValue, path)
	}
	var references [][]string
	for i, reference := range e.References {
		if t.spend(1+len(reference)/8) || depth > longestTrail {
			return origin{lost: []string{reference}}
		}
		// Terraform lists what a reference is a part of right after it.
		if i == 0 || !isWithin(e.References[i-1], reference) {
			references = append(references, referenceStep.FindAllString(reference, -1))
		}
	}
	// Of a[each.key].name, only a and each.key are listed. So the plain values may be the keys of the instances.
	var keys []string
	for _, steps := range references {
		if !isInstanced(steps) {
			inner := path
			if len(references) > 1 {
				inner = nil // The expression is not just that reference.
			}
			o.add(t.followValue(s, steps, inner, depth+1))
			keys = o.constants
		}
	}
	for _, steps := range references {
		if isInstanced(steps) {
			o.add(t.followInstance(s, steps, path, keys, depth+1))
		}
	}
	return o
}

// spend reports whether the references have taken too many steps.
func (t *tree) spend(steps int) bool {
	t.steps += steps
	return t.steps > maxSteps
}

func isWithin(reference, whole string) bool {
	rest, found := strings.CutPrefix(reference, whole)
	return found && (strings.HasPrefix(rest, ".") || strings.HasPrefix(rest, "["))
}

func isInstanced(steps []string) bool {
	return len(steps) > 1 && !slices.Contains([]string{"var", "local", "each", "count", "path", "terraform", "self"}, steps[0])
}

func keyOf(step string) string {
	return unquoted(strings.TrimSuffix(strings.TrimPrefix(step, "["), "]"))
}

func constantAt(value any, path []string) origin {
	for _, step := range path {
		switch outer := value.(type) {
		case map[string]any:
			value = outer[keyOf(step)]
		case []any:
			// An element of a set is its own key.
			value = keyOf(step)
			if i, err := strconv.Atoi(keyOf(step)); err == nil && i >= 0 && i < len(outer) {
				value = outer[i]
			}
		default:
			return origin{}
		}
	}
	if text := textOf(value); text != "" {
		return origin{constants: []string{text}}
	}
	return origin{}
}

func (t *tree) followValue(s scope, steps, path []string, depth int) origin {
	if len(steps) < 2 {
		return origin{}
	}
	m, name, inner := s.in, steps[1], slices.Concat(steps[2:], path)
	switch {
	case steps[0] == "count", steps[0] == "each" && name == "key":
		return origin{constants: []string{s.key}}
	case steps[0] == "each":
		key := "[" + strconv.Quote(s.key) + "]"
		o := t.follow(scope{in: m}, s.forEach, slices.Concat([]string{key}, inner), depth)
		// A plan shows nothing of toset([...]), whose elements are their own keys.
		if len(inner) == 0 && len(o.constants)+len(o.resources) == 0 {
			o.constants = []string{s.key}
		}
		return o
	case steps[0] != "var":
		return origin{lost: []string{m.address + steps[0] + "." + name}}
	case m.call == nil:
		return constantAt(m.variables[name].Value, inner)
	case m.call.Expressions[name] != nil:
		return t.follow(scope{m.parent, m.key, m.call.ForEachExpression}, m.call.Expressions[name], inner, depth)
	case m.config.Variables[name] != nil:
		return constantAt(m.config.Variables[name].Default, inner)
	}
	return origin{}
}

// followInstance follows a reference to a resource or to a module's output.
func (t *tree) followInstance(s scope, steps, path, keys []string, depth int) (o origin) {
	named := 2
	if steps[0] == "data" && len(steps) > 2 {
		named = 3
	}
	rest := slices.Concat(steps[named:], path)
	if len(rest) > 0 && rest[0][0] == '[' {
		keys, rest = []string{keyOf(rest[0])}, rest[1:]
	}
	if steps[0] != "module" {
		all := s.in.resources[strings.Join(steps[:named], ".")]
		o.resources = instances(t, all, keys, func(r *resource) string { return r.key })
		return o
	}
	for _, m := range instances(t, s.in.calls[steps[1]], keys, func(m *module) string { return m.key }) {
		outputs, inner := sortedKeys(m.config.Outputs), []string(nil)
		if len(rest) > 0 && m.config.Outputs[rest[0]] != nil {
			outputs, inner = rest[:1], rest[1:]
		}
		if t.spend(len(m.config.Outputs)) {
			break
		}
		for _, name := range outputs {
			if output := m.config.Outputs[name]; output != nil {
				o.add(t.follow(scope{in: m}, output.Expression, inner, depth))
			}
		}
	}
	return o
}

// instances returns those that have one of the keys, or all if none has.
func instances[T any](t *tree, all []T, keys []string, key func(T) string) (found []T) {
	if t.spend(len(all) * max(1, len(keys)) / 16) {
		return nil
	}
	for _, instance := range all {
		if slices.Contains(keys, key(instance)) {
			found = append(found, instance)
		}
	}
	if found == nil && !t.spend(len(all)) {
		return all
	}
	return found
}
