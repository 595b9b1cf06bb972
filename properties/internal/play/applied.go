package play

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/workload"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// applied is what the user has done with kubectl. kubectl keeps the last applied form in an annotation;
// here it is kept aside, where it does not repeat every field in every report.
type applied struct {
	last map[sim.Key][]byte
	// accepted holds what was done to each object, in order.
	accepted map[sim.Key][]string
	// wanted is in the order of the first applies, and places gives each key's place in it, from 1.
	wanted []wanted
	places map[sim.Key]int
	// startsPods says that a workload has been applied since the last new webhook.
	startsPods bool
	// record is nil until the first command.
	record *workload.Record
}

// What a command did to an object, besides applying or deleting it.
const (
	didPatch   = "patch"
	didScale   = "scale"
	didRestart = "restart"
	didCordon  = "cordon"
)

func (a *applied) follow(j *judge.Judge) {
	if a.record == nil {
		a.record, a.accepted = workload.NewRecord(j.History.Objects), map[sim.Key][]string{}
		a.places = map[sim.Key]int{}
		j.Follow(a.record.Observe)
	}
}

func (a *applied) note(key sim.Key, did string) { a.accepted[key] = append(a.accepted[key], did) }

// apply creates an object, or makes a three-way merge as kubectl does.
func (a *applied) apply(w *sim.World, key sim.Key, o kind.Object) error {
	o = o.DeepCopyObject().(kind.Object)
	o.SetNamespace(key.Namespace)
	wanted, err := json.Marshal(o)
	if err != nil {
		return err
	}
	if key.Kind == kind.StorageClass && key.Name == ClusterClass && a.last[key] == nil {
		// The user's class takes the place of the cluster's own, which could not be changed into it.
		if _, err := w.Do(User, sim.Request{Verb: sim.VerbDelete, Kind: key.Kind, Name: key.Name}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	request, did := sim.Write(sim.VerbCreate, o), "created"
	if live := w.Objects().Get(key); live != nil {
		request, err = mergeRequest(a.last[key], wanted, o, live)
		if err != nil {
			return err
		}
		did = "configured"
		if live.GetDeletionTimestamp() != nil {
			did = "configured, while it was being deleted,"
		}
	}
	if _, err := w.Do(User, request); err != nil {
		return err
	}
	a.last[key] = wanted
	a.note(key, did)
	return nil
}

func mergeRequest(last, wanted []byte, o, live kind.Object) (sim.Request, error) {
	request := sim.Write(sim.VerbPatch, o)
	if custom, ok := o.(*kind.Custom); ok {
		request.APIVersion = custom.APIVersion
	}
	current, err := json.Marshal(live)
	request.Object = nil
	if err != nil {
		return request, err
	}
	if request.Kind.IsCustom() || request.Kind == kind.Definition {
		request.PatchType = types.MergePatchType
		request.Patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(last, wanted, current)
		return request, err
	}
	schema, err := strategicpatch.NewPatchMetaFromStruct(o)
	request.PatchType = types.StrategicMergePatchType
	if err == nil {
		request.Patch, err = strategicpatch.CreateThreeWayMergePatch(last, wanted, current, schema, true)
	}
	return request, err
}

// addEnds adds how many ready pods each of the user's own workloads ends with.
func (a *applied) addEnds(ends map[string]judge.End, objects *sim.Cache) {
	if len(a.last) == 0 {
		return
	}
	survey := a.record.Survey()
	for key := range a.last {
		o := objects.Get(key)
		ready, isWorkload := ReadyPods(o)
		if !isWorkload {
			continue
		}
		end := judge.End{
			Accepted: a.accepted[key], Involves: []string{key.String()},
			Fields: map[string]string{"the number of ready pods of " + key.String(): strconv.Itoa(int(ready))},
		}
		if key.Kind == kind.DaemonSet {
			// A node that is lost before a manifest asks for it by name is both replaced and assumed.
			end.Asked = fmt.Sprintf("on %d of %d nodes", workload.NodesFor(objects, o), objects.Count(kind.Node))
			end.Accepted = append(slices.Clip(end.Accepted), end.Asked)
		}
		// A pod that runs on without what a step took away cannot return once a fault has ended it.
		t := survey.NotReady(o)
		if t != nil && t.Origin == workload.Step {
			end.Excuse = t.Cause
		} else if t != nil && t.ByPlacement {
			end.Excuse = "where the scheduler put the pods decides how many can start"
		}
		// Nor could it have started afresh.
		if t != nil {
			end.Asked += fmt.Sprintf(" with only %d ready", ready)
		}
		addTemplate(&end, key, o)
		ends[endName(key)] = end
	}
}

// ReadyPods returns how many ready pods a workload has, and false for any other object.
func ReadyPods(o kind.Object) (ready int32, isWorkload bool) {
	switch o := o.(type) {
	case *appsv1.StatefulSet:
		return o.Status.ReadyReplicas, true
	case *appsv1.Deployment:
		return o.Status.ReadyReplicas, true
	case *appsv1.DaemonSet:
		return o.Status.NumberReady, true
	}
	return 0, false
}
