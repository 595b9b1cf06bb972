package document

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// WithDefaults returns the value with what it lacks of another. Mappings are merged by key, and a list gains the
// other's items before its own. What is added counts as written on the given line of this value's file.
func (n Node) WithDefaults(defaults Node, line int) Node {
	switch {
	case defaults.Missing():
	case n.Missing():
		n.yaml = movedTo(line, defaults.yaml)
	case n.IsMap() && defaults.IsMap():
		n.yaml = mergeMappings(n, defaults, line)
	case n.IsList() && defaults.IsList():
		added := slices.DeleteFunc(movedTo(line, defaults.yaml).Content, func(item *yaml.Node) bool {
			return item.Kind == yaml.ScalarNode && slices.ContainsFunc(n.yaml.Content, func(own *yaml.Node) bool {
				return own.Value == item.Value
			})
		})
		n.yaml = &yaml.Node{Kind: yaml.SequenceNode, Line: n.line, Content: append(added, n.yaml.Content...)}
	}
	return n
}

func mergeMappings(own, defaults Node, line int) *yaml.Node {
	merged := &yaml.Node{Kind: yaml.MappingNode, Line: own.line}
	add := func(key string, line int, value *yaml.Node) {
		name := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key, Line: line}
		merged.Content = append(merged.Content, name, value)
	}
	left := map[string]Node{}
	for key, value := range defaults.All() {
		left[key] = value
	}
	for key, value := range own.All() {
		add(key, value.line, value.WithDefaults(left[key], line).yaml)
		delete(left, key)
	}
	for key, value := range defaults.All() {
		if _, lacked := left[key]; lacked {
			add(key, line, movedTo(line, value.yaml))
		}
	}
	return merged
}

// movedTo returns a copy that is all on one line.
func movedTo(line int, n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	moved := *n
	moved.Line, moved.Content = line, nil
	for _, child := range n.Content {
		moved.Content = append(moved.Content, movedTo(line, child))
	}
	return &moved
}
