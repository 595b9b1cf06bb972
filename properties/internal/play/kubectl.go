package play

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

var (
	patchTypes = map[string]types.PatchType{"strategic": types.StrategicMergePatchType, "merge": types.MergePatchType, "json": types.JSONPatchType}
	cascades   = map[string]metav1.DeletionPropagation{
		"background": metav1.DeletePropagationBackground, "foreground": metav1.DeletePropagationForeground, "orphan": metav1.DeletePropagationOrphan,
	}
)

// Kubectl is a kubectl apply, delete or patch.
type Kubectl struct {
	// Verb is apply, delete or patch.
	Verb string
	// Namespace is empty for the subject's own.
	Namespace string
	// A command names either a manifest or one object.
	Manifest *Manifest
	Kind     *kind.Kind
	Name     string

	Patch, PatchType string
	// Subresource is status, scale or empty.
	Subresource string
	Cascade     string
	// Grace is in seconds, and nil for the object's own.
	Grace          *int64
	IgnoreNotFound bool

	// shownPatch is Patch with stand-ins for its secrets, if it was read from a scenario.
	shownPatch string
}

// Step returns the step that gives the command.
func (k Kubectl) Step() Step {
	words := []string{"kubectl", k.Verb}
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, value)
		}
	}
	step := Step{Do: k.do}
	if k.Manifest != nil {
		add("-f", k.Manifest.Source)
		step.Files = k.Manifest.files
	} else {
		words = append(words, k.Kind.String()+"/"+k.Name)
	}
	add("-n", k.Namespace)
	add("--subresource", k.Subresource)
	add("--type", k.PatchType)
	add("-p", cmp.Or(k.shownPatch, k.Patch))
	add("--cascade", k.Cascade)
	if k.Grace != nil {
		add("--grace-period", fmt.Sprint(*k.Grace))
	}
	if k.IgnoreNotFound {
		words = append(words, "--ignore-not-found")
	}
	step.Words = words
	return step
}

func parseChange(l *kubectlLine) ([]Step, error) {
	k, flags := Kubectl{Verb: l.command}, l.flags
	read := l.targetFlags(targets{})
	kustomization := flags.StringP("kustomize", "k", "", "")
	flags.BoolP("recursive", "R", true, "") // A folder is always read whole.
	flags.StringVarP(&k.Patch, "patch", "p", "", "")
	flags.StringVar(&k.PatchType, "type", "", "")
	flags.StringVar(&k.Subresource, "subresource", "", "")
	flags.StringVar(&k.Cascade, "cascade", "", "")
	flags.BoolVar(&k.IgnoreNotFound, "ignore-not-found", false, "")
	force, grace := flags.Bool("force", false, ""), flags.Int64("grace-period", -1, "")
	waits, now := flags.Bool("wait", false, ""), flags.Bool("now", false, "")
	flags.String("timeout", "", "")
	flags.StringP("output", "o", "", "")
	args, err := l.parse()
	if err != nil {
		return nil, err
	}
	if *now && *grace < 0 {
		*grace = 1
	}
	if *force || *grace >= 0 {
		k.Grace = new(max(*grace, 0))
	}
	k.Namespace = l.namespace
	if err := k.checkFlags(); err != nil {
		return nil, err
	}
	if *waits {
		l.note("kubectl --wait is not modelled", "the next step follows at once")
	}
	l.noteIdle(idleFlags[k.Verb]...)
	if flags.Changed("selector") || flags.Changed("all") || flags.Changed("all-namespaces") {
		return k.selected(l, args, read)
	}
	files, _ := flags.GetStringArray("filename") // The flag is of that type.
	if err := l.find(files); err != nil {
		return nil, err
	}
	if *kustomization != "" {
		built, err := l.Manifests.AddKustomization(beside(l.written.File, *kustomization))
		if err != nil {
			return nil, err
		}
		l.files = append(l.files, built)
	}
	commands, err := l.withTargets(k, l.files, args)
	var steps []Step
	for _, command := range commands {
		steps, err = append(steps, command.Step()), cmp.Or(err, l.takeIn(command, l.written.Place))
	}
	return steps, err
}

// selected returns the step that deletes what a selector takes when its turn comes.
func (k Kubectl) selected(l *kubectlLine, args []string, read func([]string) (targets, error)) ([]Step, error) {
	if k.Verb != "delete" {
		return nil, fmt.Errorf("-l, --all and -A are not simulated for kubectl %s", k.Verb)
	}
	t, err := read(args)
	k.IgnoreNotFound = true // One deletion may bring another.
	return []Step{l.step(args, func(r *Run) error {
		keys, _ := t.keys(r) // That nothing matches is no error here.
		var errs []error
		for _, key := range keys {
			errs = append(errs, k.send(r, key))
		}
		return errors.Join(errs...)
	})}, err
}

// idleFlags holds the flags that each verb accepts and ignores.
var idleFlags = map[string][]string{
	"apply":  {"force", "grace-period", "cascade", "ignore-not-found", "type", "now", "timeout"},
	"patch":  {"force", "grace-period", "cascade", "now", "timeout"},
	"delete": {"type", "timeout"},
}

// takeIn holds a command to the limit on pods, and notes the fields of a patch that have no effect.
func (d Dialect) takeIn(k Kubectl, at scenario.Place) error {
	namespace := cmp.Or(k.Namespace, d.Namespace)
	if k.Verb != "patch" {
		return d.Manifests.asked.command(k, namespace)
	}
	parts, err := patchParts(k.Kind, k.Patch)
	if err != nil {
		return err
	}
	for _, part := range parts {
		d.Manifests.Ignored.AddPatch(k.Kind, part, at.String())
	}
	return d.Manifests.asked.patch(placed(sim.Key{Kind: k.Kind, Name: k.Name}, namespace), parts)
}

func (k *Kubectl) checkFlags() error {
	switch {
	case k.PatchType != "" && patchTypes[k.PatchType] == "":
		return errors.New("--type must be strategic, merge or json")
	case k.Cascade != "" && cascades[k.Cascade] == "":
		return errors.New("--cascade must be background, foreground or orphan")
	case (k.Verb == "patch") != (k.Patch != ""):
		return errors.New("kubectl patch needs -p, and no other command takes it")
	case k.Subresource != "" && (k.Verb != "patch" || (k.Subresource != "status" && k.Subresource != "scale")):
		return errors.New("--subresource is for kubectl patch, and must be status or scale")
	case k.Verb != "patch":
		return nil
	}
	patch, err := document.Parse("the patch", []byte(k.Patch))
	if err != nil || (!patch.Root().IsMap() && !patch.Root().IsList()) {
		return errors.New("the patch is neither JSON nor YAML: is it in single quotes?")
	}
	k.Patch = string(patch.Root().JSON())
	return nil
}

// withTargets returns a command for each file or object.
func (d Dialect) withTargets(k Kubectl, files []*Manifest, args []string) (commands []Kubectl, err error) {
	if (len(files) > 0) == (len(args) > 0) || (k.Verb == "apply" && len(args) > 0) || (k.Verb == "patch" && len(files) > 0) {
		return nil, errors.New("expected kubectl apply -f FILE, kubectl delete -f FILE, or kubectl delete|patch KIND NAME")
	}
	for _, k.Manifest = range files {
		commands = append(commands, k)
	}
	keys, err := d.namedKeys(k.Verb, args)
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		k.Kind, k.Name = key.Kind, key.Name
		if k.Kind == kind.Secret && k.Verb == "patch" {
			return nil, errors.New("a patch of a Secret would put its data into every report: apply a manifest instead")
		}
		commands = append(commands, d.Manifests.masked(k))
	}
	return commands, nil
}

func (k Kubectl) do(r *Run) error {
	r.applied.follow(r.Judge)
	namespace := cmp.Or(k.Namespace, r.Instance.Namespace())
	if k.Manifest == nil {
		return k.send(r, placed(sim.Key{Kind: k.Kind, Name: k.Name}, namespace))
	}
	objects, err := k.Manifest.objects(r)
	errs := []error{err}
	for _, o := range objects {
		key := placed(sim.KeyOf(o), namespace)
		switch {
		case k.Verb == "apply":
			errs = append(errs, r.put(key, o))
		case !IsAssumed(o):
			errs = append(errs, k.send(r, key))
		}
	}
	return errors.Join(errs...)
}

// headStart is how long a new webhook takes to come into force after a workload was applied. Commands take no time
// here, so without it a webhook would always refuse the very pods that are to serve it.
const headStart = 2 * time.Second

// put applies one object of a manifest, or supplies one that the manifest assumes.
func (r *Run) put(key sim.Key, o kind.Object) (err error) {
	if r.applied.startsPods && len(workload.FailClosed(o)) > 0 && r.World.Objects().Get(key) == nil {
		r.World.RunFor(headStart)
		r.applied.startsPods = false
	}
	r.applied.startsPods = r.applied.startsPods || workload.PodSpec(o) != nil
	if IsAssumed(o) {
		err = r.supply(key, o)
	} else {
		err = r.applied.apply(r.World, key, o)
	}
	if err == nil && (!IsAssumed(o) || r.applied.last[key] == nil) {
		r.applied.want(key, o)
	}
	return err
}

// KeyIn returns the key that an object has once it is applied with this namespace as the default.
func KeyIn(namespace string, o kind.Object) sim.Key { return placed(sim.KeyOf(o), namespace) }

func placed(key sim.Key, namespace string) sim.Key {
	key.Namespace = cmp.Or(key.Namespace, namespace)
	if !key.Kind.Namespaced {
		key.Namespace = ""
	}
	return key
}

func (k Kubectl) send(r *Run, key sim.Key) error {
	if k.IgnoreNotFound && r.World.Objects().Get(key) == nil {
		return nil
	}
	request := sim.Request{Verb: sim.Verb(k.Verb), Kind: key.Kind, Namespace: key.Namespace, Name: key.Name}
	request.Subresource = k.Subresource
	request.PatchType, request.Patch = patchTypes[cmp.Or(k.PatchType, "strategic")], []byte(k.Patch)
	request.Delete = metav1.DeleteOptions{GracePeriodSeconds: k.Grace, PropagationPolicy: new(cascades[cmp.Or(k.Cascade, "background")])}
	_, err := r.World.Do(User, request)
	if err == nil {
		r.applied.note(key, k.Verb)
	}
	return err
}
