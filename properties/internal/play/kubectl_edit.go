package play

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// This file has kubectl scale, set image, label and annotate.

func parseScale(l *kubectlLine) ([]Step, error) {
	replicas, current := l.flags.Int32("replicas", -1, ""), l.flags.Int32("current-replicas", -1, "")
	l.flags.Duration("timeout", 0, "")
	read := l.targetFlags(targets{})
	args, err := l.parse()
	if err != nil {
		return nil, err
	}
	if *replicas < 0 {
		return nil, errors.New("kubectl scale needs --replicas=COUNT, with a COUNT of 0 or more")
	}
	l.noteIdle("timeout")
	t, err := read(args)
	if err != nil {
		return nil, err
	}
	for _, key := range t.known() {
		if err := l.Manifests.asked.scale(placed(key, l.home()), int(*replicas)); err != nil {
			return nil, err
		}
	}
	return []Step{l.step(args, t.each(func(r *Run, o kind.Object) error {
		if err := r.checkScale(o, *current); err != nil {
			return err
		}
		return r.edit(o, didScale, "scale", types.MergePatchType, nested("/spec/replicas", strconv.Itoa(int(*replicas))))
	}))}, nil
}

func (r *Run) checkScale(o kind.Object, expected int32) error {
	if expected < 0 {
		return nil
	}
	request := sim.Write(sim.VerbGet, o)
	request.Object, request.Subresource = nil, "scale"
	response, err := r.World.Do(User, request)
	if scale, ok := response.Object.(*autoscalingv1.Scale); ok && scale.Spec.Replicas != expected {
		return fmt.Errorf("expected replicas to be %d, was %d", expected, scale.Spec.Replicas)
	}
	return err
}

// cutChanges parts the arguments that name objects from those that follow them, such as KEY=VALUE and KEY-.
func cutChanges(args []string) (objects, changes []string) {
	first := slices.IndexFunc(args, func(arg string) bool { return strings.Contains(arg, "=") || strings.HasSuffix(arg, "-") })
	if first < 0 {
		return args, nil
	}
	return args[:first], args[first:]
}

func parseSetImage(l *kubectlLine) ([]Step, error) {
	l.flags.Bool("record", false, "")
	read := l.targetFlags(targets{})
	args, err := l.parse()
	if err != nil {
		return nil, err
	}
	l.noteIdle("record")
	objects, changes := cutChanges(args)
	malformed := func(change string) bool {
		container, image, _ := strings.Cut(change, "=")
		return container == "" || image == ""
	}
	if len(changes) == 0 || slices.ContainsFunc(changes, malformed) {
		return nil, l.usage("KIND/NAME CONTAINER=IMAGE...")
	}
	t, err := read(objects)
	return []Step{l.step(args, t.each(func(r *Run, o kind.Object) error { return r.setImages(o, changes) }))}, err
}

func (r *Run) setImages(o kind.Object, changes []string) error {
	changed := o.DeepCopyObject().(kind.Object)
	spec := workload.PodSpec(changed)
	if spec == nil {
		return notFor("set image", kind.Of(o))
	}
	var errs []error
	for _, change := range changes {
		name, image, _ := strings.Cut(change, "=")
		found := false
		for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
			for i := range containers {
				if name == "*" || name == containers[i].Name {
					containers[i].Image, found = image, true
				}
			}
		}
		if !found {
			errs = append(errs, fmt.Errorf("unable to find container named %q in %s", name, sim.KeyOf(o)))
		}
	}
	request, err := mergeRequest(nil, changed, o)
	if err == nil {
		err = r.edit(o, didPatch, "", request.PatchType, string(request.Patch))
	}
	return errors.Join(append(errs, err)...)
}

// marks are the labels or annotations that a command sets. Nil removes one.
type marks map[string]*string

func parseMarks(l *kubectlLine) ([]Step, error) {
	overwrite, read := l.flags.Bool("overwrite", false, ""), l.targetFlags(targets{})
	args, err := l.parse()
	if err != nil {
		return nil, err
	}
	objects, changes := cutChanges(args)
	wanted, ok := readMarks(changes)
	if !ok {
		return nil, l.usage("KIND NAME KEY=VALUE..., or KEY- to remove one")
	}
	t, err := read(objects)
	if err != nil {
		return nil, err
	}
	field, existing := "labels", kind.Object.GetLabels
	if l.command == "annotate" {
		field, existing = "annotations", kind.Object.GetAnnotations
	}
	sent, shown := wanted, wanted
	for _, key := range t.known() {
		k := l.Manifests.masked(Kubectl{Verb: "patch", Kind: key.Kind, Name: key.Name, Patch: wanted.patch(field)})
		sent, shown = marksIn(k.Patch, field), marksIn(k.shownPatch, field)
		if err := l.takeIn(k, l.written.Place); err != nil {
			return nil, err
		}
	}
	return []Step{l.step(slices.Concat(objects, shown.words()), t.each(func(r *Run, o kind.Object) error {
		for _, key := range slices.Sorted(maps.Keys(sent)) {
			if old, has := existing(o)[key]; has && !*overwrite && sent[key] != nil && *sent[key] != old {
				return fmt.Errorf("%s already has another value in %s, and --overwrite is false", key, sim.KeyOf(o))
			}
		}
		return r.edit(o, didPatch, "", types.MergePatchType, sent.patch(field))
	}))}, nil
}

func readMarks(changes []string) (m marks, ok bool) {
	m = marks{}
	for _, change := range changes {
		key, value, sets := strings.Cut(change, "=")
		removed, removes := strings.CutSuffix(change, "-")
		switch {
		case sets && key != "":
			m[key] = &value
		case !sets && removes && removed != "":
			m[removed] = nil
		default:
			return nil, false
		}
	}
	return m, len(m) > 0
}

func (m marks) patch(field string) string { return nested("/metadata/"+field, asJSON(m)) }

func marksIn(patch, field string) marks {
	var object struct{ Metadata map[string]marks }
	_ = json.Unmarshal([]byte(patch), &object) // It is what marks.patch wrote, with other texts.
	return object.Metadata[field]
}

func (m marks) words() (words []string) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if m[key] == nil {
			words = append(words, key+"-")
		} else {
			words = append(words, key+"="+*m[key])
		}
	}
	return words
}
