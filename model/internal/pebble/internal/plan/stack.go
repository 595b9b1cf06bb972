package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrInner is the error for a layer that belongs between others, and was not allowed there.
var ErrInner = errors.New("cannot insert sub-directory layer without 'inner' attribute set")

// Stack is a list of layers and the plan that they make. The zero value has none.
type Stack struct {
	Plan   Layer
	layers []*Layer
}

// Add adds a layer, or with merge combines it into the one of its label. A layer labelled "a/b" goes after the last
// of the group "a". After an error nothing has changed.
func (s *Stack) Add(layer *Layer, merge, inner bool) error {
	layers := slices.Clone(s.layers)
	same := slices.IndexFunc(layers, func(other *Layer) bool { return other.Label == layer.Label })
	if same < 0 {
		at := s.place(layer)
		if at < len(layers) && !inner {
			return ErrInner
		}
		return s.set(slices.Insert(layers, at, layer))
	}
	if !merge {
		return fmt.Errorf("layer %q already exists", layer.Label)
	}
	both, err := combine(layers[same], layer)
	if err != nil {
		return err
	}
	both.Label = layer.Label
	layers[same] = both
	return s.set(layers)
}

// Underlay puts a layer below all others, as an image's is.
func (s *Stack) Underlay(layer *Layer) error { return s.set(slices.Concat([]*Layer{layer}, s.layers)) }

// Load returns the stack of an image's layers, of which only the whole needs to be complete.
func Load(layers []*Layer) (Stack, error) {
	var stack Stack
	err := stack.set(layers)
	return stack, err
}

func (s *Stack) place(layer *Layer) int {
	group, _, _ := strings.Cut(layer.Label, "/")
	for i, other := range slices.Backward(s.layers) {
		if other.Label == group || strings.HasPrefix(other.Label, group+"/") {
			return i + 1
		}
	}
	return len(s.layers)
}

func (s *Stack) set(layers []*Layer) error {
	all, err := combine(layers...)
	if err != nil {
		return err
	}
	if err := all.checkWhole(); err != nil {
		return err
	}
	s.Plan, s.layers = *all, layers
	return nil
}
