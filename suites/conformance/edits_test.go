package conformance

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/squall/squall/sim"
)

// step is one field of a struct, and route the way to a field from the top of an object.
type (
	step struct {
		owner reflect.Type
		reflect.StructField
	}
	route []step
)

func (s step) String() string { return s.owner.Name() + "." + s.Name }

func (r route) last() step { return r[len(r)-1] }

func (r route) String() string {
	var names []string
	for _, s := range r {
		names = append(names, s.Name)
	}
	return strings.Join(names, ".")
}

// inner returns the type behind any pointers and lists.
func inner(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	return t
}

// isLeaf reports whether values of a type come from a pool, and not from its fields.
func isLeaf(t reflect.Type) bool {
	return t.Kind() != reflect.Struct || slices.Contains([]string{"Quantity", "IntOrString", "Time", "ObjectMeta"}, t.Name())
}

// stepsOf returns the fields of a struct that a client can send, apart from the status.
func stepsOf(t reflect.Type) (steps []step) {
	for f := range t.Fields() {
		if f.Name != "TypeMeta" && (f.Name != "Status" || f.Type.Kind() != reflect.Struct) {
			steps = append(steps, step{t, f})
		}
	}
	return steps
}

// routesOf returns the way to every field below a struct.
func routesOf(t reflect.Type, above route) (routes []route) {
	for _, f := range stepsOf(t) {
		here := append(slices.Clip(above), f)
		routes = append(routes, here)
		if !isLeaf(inner(f.Type)) {
			routes = append(routes, routesOf(inner(f.Type), here)...)
		}
	}
	return routes
}

// editor changes one field of an object at a time. What it must create on the way to that field is valid.
type editor struct {
	*sim.Rand
	// odd says that the field gets a value that is likely to be refused.
	odd bool
}

func choose[T any](r *sim.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (e editor) edit(owner reflect.Value, r route) {
	target := owner.FieldByIndex(r[0].Index)
	if members := unionOf(r[0].owner); slices.Contains(members, r[0].Name) && (len(r) > 1 || !e.odd || e.IntN(2) == 0) {
		for _, other := range members {
			if other != r[0].Name {
				owner.FieldByName(other).SetZero()
			}
		}
	}
	switch {
	case len(r) > 1:
		e.edit(e.enter(target, r[0]), r[1:])
	case e.odd:
		e.spoil(target, r[0])
	case target.Kind() == reflect.Struct && !isLeaf(target.Type()):
		e.edit(target, route{choose(e.Rand, stepsOf(target.Type())...)}) // It is always there, and shows only by its fields.
	default:
		e.fill(target, r[0], -1)
	}
}

// enter returns the struct that a field holds, or one of those in its list. It makes one if it must, or now and then.
func (e editor) enter(v reflect.Value, s step) reflect.Value {
	if v.Kind() == reflect.Struct {
		return v
	}
	if v.IsNil() || (v.Kind() == reflect.Slice && (v.Len() == 0 || e.IntN(2*v.Len()+1) == 0)) {
		e.fill(v, s, -1)
	}
	if v.Kind() == reflect.Pointer {
		return v.Elem()
	}
	return v.Index(max(e.IntN(v.Len()), e.IntN(v.Len())))
}

// fill gives a field a valid value, or a list one more. Entry n of a list gets value n of a pool, so that names differ.
func (e editor) fill(v reflect.Value, s step, n int) {
	switch {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		e.fill(v.Elem(), s, n)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		e.fill(v.Index(v.Len()-1), s, v.Len()-1)
	case isLeaf(v.Type()):
		values := poolOf(s).good
		if n < 0 || (v.Kind() == reflect.String && v.Type().Name() != "string") {
			n = e.IntN(len(values))
		}
		assign(v, values[n%len(values)])
	default:
		v.SetZero()
		members, chosen := unionOf(v.Type()), ""
		if len(members) > 0 {
			chosen = choose(e.Rand, members...)
		}
		for f := range v.Type().Fields() {
			if s := (step{v.Type(), f}); f.Name == chosen || (isRequired(s) && !slices.Contains(members, f.Name)) {
				e.fill(v.FieldByIndex(f.Index), s, n)
			}
		}
	}
}

// spoil empties a field, repeats an entry of its list, or gives it an odd value.
func (e editor) spoil(v reflect.Value, s step) {
	leaf := isLeaf(inner(v.Type()))
	switch roll := e.IntN(6); {
	case roll == 0 || (v.Kind() == reflect.Struct && !leaf):
		v.SetZero()
	case v.Kind() == reflect.Pointer && (leaf || roll < 3):
		v.Set(reflect.New(v.Type().Elem()))
		e.spoil(v.Elem(), s)
	case v.Kind() == reflect.Pointer:
		e.fill(v, s, -1) // It is odd beside another member of its union.
	case v.Kind() == reflect.Slice && v.Len() > 0 && (roll == 1 || (!leaf && roll < 5)):
		v.Set(reflect.Append(v, v.Index(e.IntN(v.Len()))))
	case v.Kind() == reflect.Slice:
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
		e.spoil(v.Index(v.Len()-1), s)
	default:
		assign(v, choose(e.Rand, poolOf(s).odd...))
	}
}

// assign sets a leaf from its text in a pool. A map keeps its other entries.
func assign(v reflect.Value, text string) {
	if v.Type().Name() == "IntOrString" {
		v.SetZero() // Or else it would keep both.
	}
	if v.Kind() == reflect.String {
		v.SetString(text)
	} else if err := json.Unmarshal([]byte(text), v.Addr().Interface()); err != nil {
		panic(fmt.Sprintf("%s is no %s: %v", text, v.Type(), err))
	}
}

func isRequired(s step) bool {
	tag := s.Tag.Get("json")
	return slices.Contains(requiredToo, s.String()) || (!strings.Contains(tag, "omitempty") && s.Name != "TypeMeta")
}

// unionOf returns the fields of a struct of which exactly one must be set.
func unionOf(t reflect.Type) (members []string) {
	listed := unions[t.Name()]
	if listed != "*" {
		return strings.Fields(listed)
	}
	for f := range t.Fields() {
		members = append(members, f.Name)
	}
	return members
}
