package play

import (
	"cmp"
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
	last map[sim.Key]*application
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

// application is an object's last apply: the object as it was written, and as the server then had it.
type application struct{ written, stored kind.Object }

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
func (a *applied) apply(w *sim.World, key sim.Key, written kind.Object) error {
	if key.Kind == kind.StorageClass && key.Name == ClusterClass && a.last[key] == nil {
		// The user's class takes the place of the cluster's own, which could not be changed into it.
		if _, err := w.Do(User, sim.Request{Verb: sim.VerbDelete, Kind: key.Kind, Name: key.Name}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	last, live := cmp.Or(a.last[key], &application{}), w.Objects().Get(key)
	// Merging a large definition costs more than the rest of a run.
	if unchanged := live != nil && last.written == written && last.stored == live; !unchanged {
		if err := send(w, inNamespace(key, last.written), inNamespace(key, written), live); err != nil {
			return err
		}
	}
	a.last[key] = &application{written: written, stored: w.Objects().Get(key)}
	switch {
	case live == nil:
		a.note(key, "created")
	case kind.Terminating(live):
		a.note(key, "configured, while it was being deleted,")
	default:
		a.note(key, "configured")
	}
	return nil
}

func inNamespace(key sim.Key, o kind.Object) kind.Object {
	if o == nil {
		return nil
	}
	o = o.DeepCopyObject().(kind.Object)
	o.SetNamespace(key.Namespace)
	return o
}

// send makes the request of an apply. last and live may be nil.
func send(w *sim.World, last, o, live kind.Object) (err error) {
	request := sim.Write(sim.VerbCreate, o)
	if live != nil {
		request, err = mergeRequest(last, o, live)
	}
	// kubectl sends no empty patch, so no webhook hears of it.
	if err == nil && string(request.Patch) != "{}" {
		_, err = w.Do(User, request)
	}
	return err
}

func mergeRequest(earlier, o, live kind.Object) (request sim.Request, err error) {
	request = sim.Write(sim.VerbPatch, o)
	if custom, ok := o.(*kind.Custom); ok {
		request.APIVersion = custom.APIVersion
	}
	request.Object = nil
	var last []byte
	if earlier != nil {
		last = []byte(asJSON(earlier))
	}
	wanted, current := []byte(asJSON(kind.Typed(o))), []byte(asJSON(kind.Typed(live)))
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
			end.Stuck = true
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
