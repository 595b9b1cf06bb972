package hosted

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Step is a step or a fault of the user's own.
type Step struct {
	name    string
	isFault bool
	// values holds the words of the values to try, the simplest first.
	values []string
	// changes is nil for a step that is not about one object.
	changes func(client.Object) bool
	// parse returns what the step does with a value.
	parse func(value string) (func(c *Cluster, o client.Object) error, error)
	// fromCRD is set, and nothing else, for ChangesFromCRD.
	fromCRD *[]FieldOption
}

// Change returns a step that edits one of the user's objects of type T.
func Change[T client.Object, V any](name string, edit func(o T, value V), values ...V) Step {
	s := newStep(name, values, func(c *Cluster, o client.Object, value V) error {
		if err := c.Get(context.Background(), client.ObjectKeyFromObject(o), o); err != nil {
			return err
		}
		before := o.DeepCopyObject().(T)
		edit(o.(T), value)
		return c.Patch(context.Background(), o, client.MergeFrom(before))
	})
	s.changes = func(o client.Object) bool {
		_, ok := o.(T)
		return ok
	}
	return s
}

// Action returns a step that is about no object.
func Action[V any](name string, do func(c *Cluster, value V) error, values ...V) Step {
	return newStep(name, values, func(c *Cluster, _ client.Object, value V) error { return do(c, value) })
}

// Fault returns an action that the fault-free twin leaves out.
func Fault[V any](name string, strike func(c *Cluster, value V) error, values ...V) Step {
	s := Action(name, strike, values...)
	s.isFault = true
	return s
}

func newStep[V any](name string, values []V, do func(*Cluster, client.Object, V) error) Step {
	isText := reflect.TypeFor[V]().Kind() == reflect.String
	s := Step{name: name, parse: func(word string) (func(*Cluster, client.Object) error, error) {
		decode := func() (value V, err error) {
			if isText {
				reflect.ValueOf(&value).Elem().SetString(word)
			} else if word != "" {
				err = json.Unmarshal([]byte(word), &value)
			}
			return value, err
		}
		if _, err := decode(); err != nil {
			return nil, fmt.Errorf("%s cannot take %q: %w", name, word, err)
		}
		// Each run gets a value of its own, which it may change.
		return func(c *Cluster, o client.Object) error {
			value, _ := decode()
			return do(c, o, value)
		}, nil
	}}
	for _, value := range values {
		word, err := json.Marshal(value)
		if isText {
			word = []byte(reflect.ValueOf(value).String())
		} else if err != nil {
			word = []byte(err.Error()) // It is refused, with this text, when the subject is read.
		}
		s.values = append(s.values, string(word))
	}
	if len(values) == 0 {
		s.values = []string{""}
	}
	return s
}
