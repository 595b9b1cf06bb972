package play

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

var (
	errNoMatch   = errors.New("no matching resources found")
	errNotAtHand = errors.New("its manifest is not at hand")
)

// targets are the objects that a kubectl command is about: by name, by file, or those of some kinds that a selector takes.
type targets struct {
	namespace     string
	allNamespaces bool
	named         []sim.Key
	files         []*Manifest
	kinds         []*kind.Kind
	selector      labels.Selector
	// bareKind says that a kind alone stands for all of its objects, with no --all.
	bareKind bool
}

// targetFlags defines the flags that choose objects. The function that it returns reads them, with the arguments.
func (l *kubectlLine) targetFlags(t targets) func(args []string) (targets, error) {
	selector, all := l.flags.StringP("selector", "l", "", ""), l.flags.Bool("all", false, "")
	files, everywhere := l.flags.StringArrayP("filename", "f", nil, ""), l.flags.BoolP("all-namespaces", "A", false, "")
	return func(args []string) (_ targets, err error) {
		t.namespace, t.allNamespaces = l.namespace, *everywhere
		onlyKinds := len(args) == 1 && !strings.Contains(args[0], "/")
		selects := *selector != "" || *all
		switch {
		case (len(*files) > 0) == (len(args) > 0):
			return t, fmt.Errorf("kubectl %s needs KIND NAME, KIND/NAME, KIND -l SELECTOR or -f FILE", l.command)
		case (selects || *everywhere) && !onlyKinds:
			return t, errors.New("give names or files, or a kind with -l, --all or -A, but not both")
		case onlyKinds && (selects || t.bareKind):
			return t, t.selectKinds(l, args[0], *selector)
		}
		if err := l.find(*files); err != nil {
			return t, err
		}
		t.files = l.files
		t.named, err = l.namedKeys(l.command, args)
		return t, err
	}
}

// find reads the manifests that -f names.
func (l *kubectlLine) find(files []string) error {
	for _, file := range files {
		m, err := l.manifest(file)
		if err != nil {
			return err
		}
		l.files = append(l.files, m)
	}
	return nil
}

// manifest passes over what pasted commands take from a file, an address or a program that is not here.
func (l *kubectlLine) manifest(name string) (*Manifest, error) {
	at, input := l.written.Place, l.written.Input
	if name == "-" && input != nil {
		file, err := document.Parse(at.File, input.InPlace())
		if err != nil {
			return nil, err
		}
		return l.Manifests.addAs(fmt.Sprint(at, " ", len(l.Manifests.read)), file)
	}
	isRemote := name == "-" || strings.Contains(name, "://")
	_, err := os.Stat(beside(at.File, name))
	isMissing := err != nil && !strings.HasPrefix(name, builtinPrefix)
	if isMissing && (l.written.Form == scenario.Pasted || (isRemote && l.written.Form == scenario.Listed)) {
		return nil, errNotAtHand
	}
	return l.Manifests.Find(name, at.File)
}

func (t *targets) selectKinds(l *kubectlLine, names, selector string) (err error) {
	for name := range strings.SplitSeq(names, ",") {
		k, err := argument.Kind(name, l.Manifests.Custom...)
		if err != nil {
			return err
		}
		t.kinds = append(t.kinds, k)
	}
	t.selector, err = labels.Parse(selector)
	return err
}

// namedKeys reads KIND NAME... or KIND/NAME.... The keys have no namespace.
func (d Dialect) namedKeys(command string, args []string) (keys []sim.Key, err error) {
	prefix := ""
	if len(args) > 1 && !strings.Contains(args[0], "/") {
		prefix, args = args[0]+"/", args[1:]
	}
	for _, arg := range args {
		kindName, name, _ := strings.Cut(prefix+arg, "/")
		k, err := argument.Kind(kindName, d.Manifests.Custom...)
		if err != nil || name == "" {
			return nil, cmp.Or(err, fmt.Errorf("kubectl %s %s needs a name", command, kindName))
		}
		keys = append(keys, sim.Key{Kind: k, Name: name})
	}
	return keys, nil
}

// known returns what can be told of the targets before a run: a key for each, or one with no name for each kind.
func (t targets) known() []sim.Key {
	keys := slices.Clone(t.named)
	for _, k := range t.kinds {
		keys = append(keys, sim.Key{Kind: k})
	}
	for _, m := range t.files {
		for _, o := range m.Objects {
			keys = append(keys, sim.KeyOf(o))
		}
	}
	return keys
}

// only is an error if a kind that was named is none of these. Of a file, kubectl refuses each such object in its turn.
func (t targets) only(command string, kinds ...*kind.Kind) error {
	t.files = nil
	for _, key := range t.known() {
		if !slices.Contains(kinds, key.Kind) {
			return notFor(command, key.Kind)
		}
	}
	return nil
}

func notFor(command string, k *kind.Kind) error {
	return fmt.Errorf("kubectl %s does not take %s", command, k.Resource)
}

// keys returns the targets as they are now. Those that were named need not exist.
func (t targets) keys(r *Run) (keys []sim.Key, err error) {
	namespace := cmp.Or(t.namespace, r.Instance.Namespace())
	for _, key := range t.named {
		keys = append(keys, placed(key, namespace))
	}
	for _, m := range t.files {
		objects, err := m.objects(r)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if !IsAssumed(o) {
				keys = append(keys, KeyIn(namespace, o))
			}
		}
	}
	for _, k := range t.kinds {
		for _, o := range r.World.Objects().List(k) {
			inScope := t.allNamespaces || !k.Namespaced || o.GetNamespace() == namespace
			if inScope && t.selector.Matches(labels.Set(o.GetLabels())) {
				keys = append(keys, sim.KeyOf(o))
			}
		}
	}
	if len(keys) == 0 {
		return nil, errNoMatch
	}
	return keys, nil
}

// each returns what acts on every target. One that is refused does not stop the rest.
func (t targets) each(act func(r *Run, o kind.Object) error) func(*Run) error {
	return func(r *Run) error {
		keys, err := t.keys(r)
		errs := []error{err}
		for _, key := range keys {
			if o := r.World.Objects().Get(key); o != nil {
				errs = append(errs, act(r, o))
			} else {
				errs = append(errs, notFound(key))
			}
		}
		return errors.Join(errs...)
	}
}

func notFound(key sim.Key) error { return apierrors.NewNotFound(key.Kind.GroupResource(), key.Name) }

// edit patches an object as the user. did is how [applied] remembers it.
func (r *Run) edit(o kind.Object, did, subresource string, how types.PatchType, patch string) error {
	request := sim.Write(sim.VerbPatch, o)
	request.Object, request.Subresource, request.PatchType, request.Patch = nil, subresource, how, []byte(patch)
	_, err := r.World.Do(User, request)
	if err == nil {
		r.applied.note(sim.KeyOf(o), did)
	}
	return err
}

// merge sets the value at a JSON pointer.
func (r *Run) merge(o kind.Object, did, pointer, value string) error {
	return r.edit(o, did, "", types.MergePatchType, nested(pointer, value))
}

// asJSON is for values that always encode: texts, and the API's types.
func asJSON[T any](value T) string {
	data, _ := json.Marshal(value)
	return string(data)
}
