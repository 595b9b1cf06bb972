package document

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/sim/secret"
)

// Node is a value in a file. Aliases and merge keys are resolved.
type Node struct {
	file *File
	// yaml is nil for a key that is not there.
	yaml *yaml.Node
	line int
	// key is what the value is called in messages.
	key string
}

func (f *File) node(n *yaml.Node) Node {
	line := n.Line + f.above
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	return Node{file: f, yaml: n, line: line}
}

// Line returns where the value starts. For a missing key, it is where the key's mapping does.
func (n Node) Line() int { return n.line }

// FileName returns the name of the node's file.
func (n Node) FileName() string { return n.file.Name }

// Place returns "file:line".
func (n Node) Place() string { return n.file.Name + ":" + strconv.Itoa(n.line) }

// Problem returns an error about this node, which is not recorded.
func (n Node) Problem(cause string) error {
	return &Error{File: n.file.Name, Line: n.line, Cause: cause}
}

// Errorf records a problem at this node.
func (n Node) Errorf(format string, args ...any) {
	problem := Error{File: n.file.Name, Line: n.line, Cause: fmt.Sprintf(format, args...)}
	// A reader may visit a node more than once.
	if !slices.ContainsFunc(n.file.problems[max(0, len(n.file.problems)-50):], func(e *Error) bool { return *e == problem }) {
		n.file.problems = append(n.file.problems, &problem)
	}
}

// Missing reports whether the value is absent or null.
func (n Node) Missing() bool { return n.yaml == nil || n.yaml.ShortTag() == "!!null" }

// IsMap reports whether the value is a mapping.
func (n Node) IsMap() bool { return n.yaml != nil && n.yaml.Kind == yaml.MappingNode }

// IsList reports whether the value is a list.
func (n Node) IsList() bool { return n.yaml != nil && n.yaml.Kind == yaml.SequenceNode }

func (n Node) expected(what string) {
	found := strconv.Quote(secret.Mask(n.key, n.yaml.Value))
	switch {
	case n.IsMap():
		found = "a mapping"
	case n.IsList():
		found = "a list"
	// A Secret's data may be written as one value by mistake.
	case len(n.yaml.Value) > 60, n.key == "stringData", n.key == "data":
		found = "text"
	}
	if n.key == "" {
		n.Errorf("expected %s, found %s", what, found)
	} else {
		n.Errorf("%s must be %s, not %s", n.key, what, found)
	}
}

// Entry is one key of a mapping. Its line is the key's own.
type Entry struct {
	Key string
	Node
}

// Entries returns a mapping's keys in the file's order. A missing node has none.
func (n Node) Entries() []Entry {
	if n.Missing() || n.free() {
		return nil
	}
	if !n.IsMap() {
		n.expected("a mapping")
		return nil
	}
	var own, merged []Entry
	lines := map[string]int{}
	for pair := range slices.Chunk(n.yaml.Content, 2) {
		key, value := n.file.node(pair[0]), n.file.node(pair[1])
		if key.yaml.ShortTag() == "!!merge" {
			for _, source := range value.OneOrMore() {
				merged = append(merged, source.Entries()...)
			}
			continue
		}
		value.key, value.line = key.Text(), key.line
		if first, repeated := lines[value.key]; repeated {
			key.Errorf("the key %q is given twice, first on line %d", value.key, first)
			continue
		}
		lines[value.key] = key.line
		own = append(own, Entry{Key: value.key, Node: value})
	}
	for _, entry := range merged {
		if _, overridden := lines[entry.Key]; !overridden {
			lines[entry.Key] = entry.line
			own = append(own, entry)
		}
	}
	return own
}

// All yields the key and the value of each of [Node.Entries].
func (n Node) All() iter.Seq2[string, Node] {
	return func(yield func(string, Node) bool) {
		for _, entry := range n.Entries() {
			if !yield(entry.Key, entry.Node) {
				return
			}
		}
	}
}

// Get returns the value of a mapping's key, which may be missing.
func (n Node) Get(key string) Node {
	for _, entry := range n.Entries() {
		if entry.Key == key {
			return entry.Node
		}
	}
	return Node{file: n.file, line: n.line, key: key}
}

// At returns what some keys lead to. It takes any shape, and so records no problem.
func (n Node) At(keys ...string) Node {
	for _, key := range keys {
		if !n.IsMap() {
			return Node{}
		}
		n = n.Get(key)
	}
	return n
}

// TextAt is the text of [Node.At], or "" if that is a mapping or a list.
func (n Node) TextAt(keys ...string) string {
	n = n.At(keys...)
	if n.IsMap() || n.IsList() {
		return ""
	}
	return n.Text()
}

// Has reports whether the value is a mapping with this key, even a null one.
func (n Node) Has(key string) bool { return n.IsMap() && n.Get(key).yaml != nil }

// OnlyKeys records a problem for each key of a mapping that is not one of these.
func (n Node) OnlyKeys(known ...string) {
	for _, entry := range n.Entries() {
		if !slices.Contains(known, entry.Key) {
			entry.Errorf("%s", Unknown("key", entry.Key, known))
		}
	}
}

// Items returns a list's values. A missing node has none.
func (n Node) Items() []Node {
	if n.Missing() || n.free() {
		return nil
	}
	if !n.IsList() {
		n.expected("a list")
		return nil
	}
	items := make([]Node, len(n.yaml.Content))
	for i, item := range n.yaml.Content {
		items[i] = n.file.node(item)
	}
	return items
}

// OneOrMore is [Node.Items] for a key that also takes a lone value.
func (n Node) OneOrMore() []Node {
	if n.Missing() || n.IsList() {
		return n.Items()
	}
	return []Node{n}
}

// Text returns a scalar as it was written. A missing node gives "".
func (n Node) Text() string {
	if n.Missing() {
		return ""
	}
	if n.yaml.Kind != yaml.ScalarNode {
		n.expected("a single value")
	}
	return n.yaml.Value
}

// Required is [Node.Text] for a key that must be given.
func (n Node) Required() string {
	if n.Missing() || (n.yaml.Kind == yaml.ScalarNode && n.yaml.Value == "") {
		n.Errorf("%s is required", n.key)
	}
	return n.Text()
}

// Texts returns a list of scalars, or a lone one.
func (n Node) Texts() []string {
	var texts []string
	for _, item := range n.OneOrMore() {
		texts = append(texts, item.Text())
	}
	return texts
}

// OneOf returns a scalar that must be one of the choices, or "" if it is missing.
func (n Node) OneOf(choices ...string) string {
	text := n.Text()
	if text != "" && n.free() {
		return choices[0]
	}
	if text != "" && !slices.Contains(choices, text) {
		n.expected("one of " + strings.Join(choices, ", "))
		return ""
	}
	return text
}

// Int returns a whole number, quoted or not. A missing node gives 0.
func (n Node) Int() int {
	if n.Missing() {
		return 0
	}
	if n.free() {
		return anyNumber
	}
	number, err := strconv.ParseInt(strings.TrimSpace(n.yaml.Value), 0, 0)
	if err != nil {
		n.expected("a whole number")
		return 0
	}
	return int(number)
}

// Bool returns a truth value, in any spelling of YAML 1.1. A missing node gives false.
func (n Node) Bool() bool {
	if n.Missing() || n.free() {
		return false
	}
	value, ok := truth(n.yaml.Value)
	if !ok {
		n.expected("true or false")
	}
	return value
}

// Canonical is [Node.Text], except that an unquoted truth value of YAML 1.1, such as on, is "true" or "false".
func (n Node) Canonical() string {
	text := n.Text()
	if value, ok := truth(text); ok && n.yaml.Style == 0 {
		return strconv.FormatBool(value)
	}
	return text
}

func truth(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y":
		return true, true
	case "false", "no", "off", "n":
		return false, true
	}
	return false, false
}
