package play

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

// MaxPods is the limit on the pods that one workload may ask for, and all of a scenario's together.
const MaxPods = 50_000

// sizes holds how many pods the steps so far have asked of each workload.
type sizes struct {
	pods  map[sim.Key]int
	total int
}

// sizeFields returns the keys of a kind's spec that ask for pods.
func sizeFields(k *kind.Kind) []string {
	switch k {
	case kind.Deployment, kind.ReplicaSet, kind.StatefulSet:
		return []string{"replicas"}
	case kind.Job:
		return []string{"parallelism", "completions"}
	}
	return nil
}

func sizeOf(o kind.Object) int {
	given := func(n *int32) int {
		if n == nil {
			return 1
		}
		return max(0, int(*n))
	}
	if job, ok := o.(*batchv1.Job); ok {
		return max(given(job.Spec.Parallelism), given(job.Spec.Completions))
	}
	switch {
	case kind.Replicas(o) != nil:
		return given(*kind.Replicas(o))
	case workload.PodSpec(o) != nil:
		return 1
	}
	return 0
}

// set leaves the total as it was if it returns an error, so that one mistake is reported once.
func (s *sizes) set(key sim.Key, pods int) error {
	total := s.total - s.pods[key] + pods
	switch {
	case pods > MaxPods:
		return fmt.Errorf("%s asks for more pods than the limit of %d", key, MaxPods)
	case total > MaxPods:
		return fmt.Errorf("with %s, the workloads ask for %d pods, which is over the limit of %d", key, total, MaxPods)
	case s.pods == nil:
		s.pods = map[sim.Key]int{}
	}
	s.pods[key], s.total = pods, total
	return nil
}

// checkSizes holds one file to the limit.
func checkSizes(content manifest.Content) error {
	var s sizes
	var errs []error
	for _, o := range content.Objects {
		if err := s.set(sim.KeyOf(o), sizeOf(o)); err != nil {
			errs = append(errs, &document.Error{File: content.Files[o], Line: content.Lines[o], Cause: err.Error()})
		}
	}
	return errors.Join(errs...)
}

// command takes in a command that is not a patch.
func (s *sizes) command(k Kubectl, namespace string) error {
	if k.Manifest == nil {
		return s.set(placed(sim.Key{Kind: k.Kind, Name: k.Name}, namespace), 0)
	}
	for _, o := range k.Manifest.Objects {
		pods := 0
		if k.Verb == "apply" {
			pods = sizeOf(o)
		}
		if err := s.set(placed(sim.KeyOf(o), namespace), pods); err != nil {
			return err
		}
	}
	return nil
}

// scale takes in kubectl scale. A key with no name stands for every workload of its kind.
func (s *sizes) scale(key sim.Key, pods int) error {
	keys := []sim.Key{key}
	if key.Name == "" {
		keys = append(keys, slices.SortedFunc(maps.Keys(s.pods), sim.Key.Compare)...)
	}
	for _, each := range keys {
		if each.Kind != key.Kind {
			continue
		}
		if err := s.set(each, pods); err != nil {
			return err
		}
	}
	return nil
}

// patch takes in the parts of [patchParts].
func (s *sizes) patch(key sim.Key, parts []document.Node) error {
	for _, part := range parts {
		if !part.IsMap() || !part.Get("spec").IsMap() {
			continue
		}
		for _, field := range sizeFields(key.Kind) {
			pods, err := strconv.ParseFloat(string(part.Get("spec").Get(field).JSON()), 64)
			if err != nil {
				continue // It is not set, or the server will refuse it.
			}
			if key.Kind == kind.Job {
				pods = max(pods, float64(s.pods[key])) // Its other field may still ask for more.
			}
			if err := s.set(key, int(max(0, min(pods, MaxPods+1)))); err != nil {
				return err
			}
		}
	}
	return nil
}

// patchParts returns what a patch sets, in the shape of an object. A JSON patch has a part for each operation.
func patchParts(k *kind.Kind, patch string) ([]document.Node, error) {
	texts := []string{patch}
	var operations []struct {
		Op, Path string
		Value    json.RawMessage
	}
	if json.Unmarshal([]byte(patch), &operations) == nil {
		texts = nil
	}
	for _, operation := range operations {
		field, inSpec := strings.CutPrefix(operation.Path, "/spec/")
		copies := operation.Op == "copy" || operation.Op == "move"
		if copies && inSpec && slices.Contains(sizeFields(k), field) {
			return nil, fmt.Errorf("give %s as a number, so that it can be held to the limit of %d", field, MaxPods)
		}
		if operation.Op == "add" || operation.Op == "replace" {
			texts = append(texts, nested(operation.Path, string(operation.Value)))
		}
	}
	var parts []document.Node
	for _, text := range texts {
		if file, err := document.Parse("the patch", []byte(text)); err == nil {
			parts = append(parts, file.Root())
		}
	}
	return parts, nil
}

// nested returns the JSON that has a value at a JSON pointer.
func nested(pointer, value string) string {
	for _, key := range slices.Backward(strings.Split(pointer, "/")[1:]) {
		if _, err := strconv.Atoi(key); err == nil || key == "-" {
			value = "[" + value + "]"
			continue
		}
		quoted, _ := json.Marshal(strings.NewReplacer("~1", "/", "~0", "~").Replace(key)) // Text always encodes.
		value = "{" + string(quoted) + ":" + value + "}"
	}
	return value
}
