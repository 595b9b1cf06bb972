package properties

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/internal/install"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
)

const (
	defaultRuns = 100
	// defaultQuiet is just over the longest back-off of controller-runtime's and client-go's work queues.
	defaultQuiet     = 17 * time.Minute
	defaultStall     = 30 * time.Second
	defaultRealQuiet = 10 * time.Second
)

// prepared is a subject with its files read, its defaults filled in, and its mistakes refused.
type prepared struct {
	Subject
	programs  []host.Program
	installed install.Set
	// objects and existing are Objects and Existing, in their namespaces.
	objects, existing []sample
	faults            []faults.Fault
}

type sample struct {
	key    sim.Key
	object client.Object
}

func (s sample) fresh() client.Object { return s.object.DeepCopyObject().(client.Object) }

func prepare(given Subject) (*prepared, error) {
	s := &prepared{Subject: given}
	if s.Scheme == nil {
		s.Scheme = Scheme()
	}
	s.Namespace, s.Quiet, s.Patience = cmp.Or(s.Namespace, metav1.NamespaceDefault), cmp.Or(s.Quiet, defaultQuiet), cmp.Or(s.Patience, play.DefaultPatience)
	s.Stall, s.RealQuiet, s.Seed, s.Runs = cmp.Or(s.Stall, defaultStall), cmp.Or(s.RealQuiet, defaultRealQuiet), cmp.Or(s.Seed, 1), cmp.Or(s.Runs, defaultRuns)
	if s.Runs < 0 || min(s.Quiet, s.Patience, s.Stall, s.RealQuiet) < time.Millisecond {
		return nil, errors.New("the Subject's Runs cannot be negative, and its durations must be at least a millisecond")
	}
	if err := errors.Join(s.installed.Read(s.CRDs, kind.Definition), s.installed.Read(s.Webhooks, kind.MutatingWebhooks, kind.ValidatingWebhooks)); err != nil {
		return nil, err
	}
	var objectsErr, existingErr error
	s.objects, objectsErr = s.place("Objects", s.Objects)
	s.existing, existingErr = s.place("Existing", s.Existing)
	return s, errors.Join(s.readEnvironment(), s.findPrograms(), objectsErr, existingErr, s.checkSteps(), s.checkNames())
}

func (s *prepared) readEnvironment() error {
	number := func(name string, otherwise uint64) (uint64, error) {
		text := cmp.Or(os.Getenv(name), strconv.FormatUint(otherwise, 10))
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil {
			err = fmt.Errorf("%s must be a whole number, not %q", name, text)
		}
		return n, err
	}
	seed, seedErr := number("SQUALL_SEED", s.Seed)
	runs, runsErr := number("SQUALL_RUNS", uint64(s.Runs))
	s.Seed, s.Runs, s.Out = seed, int(min(runs, 1<<31-1)), cmp.Or(os.Getenv("SQUALL_OUT"), s.Out)
	backends, backend := []string{"memory", "control-plane"}, os.Getenv("SQUALL_BACKEND")
	if backend != "" && !slices.Contains(backends, backend) {
		return errors.New("SQUALL_BACKEND: " + document.Unknown("backend", backend, backends))
	}
	s.ControlPlane = backend == "control-plane" || (backend == "" && s.ControlPlane)
	return errors.Join(seedErr, runsErr)
}

func (s *prepared) findPrograms() error {
	const main = "controller"
	starts := map[string]func(context.Context, *rest.Config) error{}
	switch maps.Copy(starts, s.Others); {
	case s.Setup != nil && s.Start != nil:
		return errors.New("a Subject takes Setup or Start, not both: put a second program in Others")
	case starts[main] != nil && (s.Setup != nil || s.Start != nil):
		return fmt.Errorf("the name %q in Others is that of Setup's or Start's program", main)
	case s.Setup != nil:
		starts[main] = s.runManager
	case s.Start != nil:
		starts[main] = s.Start
	case len(starts) == 0:
		return errors.New("a Subject needs Setup or Start")
	}
	for _, name := range slices.Sorted(maps.Keys(starts)) {
		s.programs = append(s.programs, host.Program{Name: name, Start: starts[name]})
	}
	return nil
}

func (s *prepared) place(field string, objects []client.Object) (placed []sample, err error) {
	for i, o := range objects {
		name, err := apiutil.GVKForObject(o, s.Scheme)
		if err != nil {
			return nil, fmt.Errorf("%s[%d]: is its type in the Subject's Scheme? %w", field, i, err)
		}
		k := append(kind.All(), s.installed.Custom...).ForGroupKind(name.GroupKind())
		if k == nil {
			return nil, fmt.Errorf("%s[%d]: nothing in the Subject's CRDs defines %s", field, i, name.GroupKind())
		}
		next := sample{key: sim.Key{Kind: k, Name: o.GetName()}, object: o.DeepCopyObject().(client.Object)}
		if k.Namespaced {
			next.key.Namespace = cmp.Or(o.GetNamespace(), s.Namespace)
		}
		// Steps name an object by its kind and its name alone.
		if o.GetName() == "" || (field == "Objects" && slices.ContainsFunc(placed, func(other sample) bool { return other.key.String() == next.key.String() })) {
			return nil, fmt.Errorf("%s[%d]: it needs a name of its own", field, i)
		}
		next.object.SetNamespace(next.key.Namespace)
		placed = append(placed, next)
	}
	return placed, nil
}

func (s *prepared) checkSteps() error {
	taken := []string{"create", "delete", "kubectl", "fault", "wait", "settle", "expect"}
	for _, f := range faults.All() {
		taken = append(taken, f.Name)
	}
	var errs []error
	for _, step := range s.Steps {
		switch {
		case step.name == "" || slices.Contains(taken, step.name):
			errs = append(errs, fmt.Errorf("the step %q needs a name of its own", step.name))
			continue
		case step.changes != nil && !slices.ContainsFunc(s.Objects, step.changes):
			errs = append(errs, fmt.Errorf("the step %q changes a type that none of the Subject's Objects has", step.name))
		}
		for _, value := range step.values {
			_, err := step.parse(value)
			errs = append(errs, err)
		}
		taken = append(taken, step.name)
	}
	return errors.Join(errs...)
}

func (s *prepared) checkNames() error {
	known := s.invariantNames()
	for _, f := range faults.All() {
		// An outside controller's maps are always in Go's own order.
		if known = append(known, f.Name); !slices.Contains(s.Disable, f.Name) && f.Name != "map-reorder" {
			// These hide states from the controller, which tells more about it than trouble with its pods does.
			if f.Name == "watch-drop" || f.Name == "worker-crash" {
				f.Weight = 2 * max(f.Weight, 1)
			}
			s.faults = append(s.faults, f)
		}
	}
	for _, step := range s.Steps {
		known = append(known, step.name)
	}
	var errs []error
	for _, name := range s.Enable {
		if !slices.Contains(optIn, name) {
			errs = append(errs, errors.New("Enable: "+document.Unknown("opt-in invariant", name, optIn)))
		}
	}
	for _, name := range s.Disable {
		if !slices.Contains(known, name) {
			errs = append(errs, errors.New("Disable: "+document.Unknown("invariant or fault", name, known)))
		}
	}
	for _, k := range s.Known {
		if !slices.Contains(s.invariantNames(), k.Invariant) {
			errs = append(errs, errors.New("Known: "+document.Unknown("invariant", k.Invariant, s.invariantNames())))
		}
	}
	for _, path := range s.Ignore {
		if !strings.HasPrefix(path, ".") {
			errs = append(errs, fmt.Errorf("a path in Ignore begins with a dot, as .status.lastSync does, and %q does not", path))
		}
	}
	return errors.Join(errs...)
}

func (s *prepared) ignores(path string) bool {
	return slices.ContainsFunc(s.Ignore, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

// empty returns a new object of the Go type that the user's scheme has for a stored one.
func (s *prepared) empty(stored kind.Object) client.Object {
	o, _ := s.Scheme.New(kind.Typed(stored).GetObjectKind().GroupVersionKind())
	if known, ok := o.(client.Object); ok {
		return known
	}
	return &unstructured.Unstructured{}
}

// typed returns the user's own copy of a stored object.
func (s *prepared) typed(stored kind.Object) client.Object {
	o := s.empty(stored)
	data, _ := json.Marshal(kind.Typed(stored))
	_ = json.Unmarshal(data, o) // What does not fit the type is left out, and the controller itself will complain of it.
	return o
}
