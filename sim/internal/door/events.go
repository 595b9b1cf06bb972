package door

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// newEvents is a second name for the core group's Events.
var newEvents = eventsv1.SchemeGroupVersion

// eventFields pairs the names that differ, the core group's first.
var eventFields = [][2]string{
	{"message", "note"}, {"involvedObject", "regarding"}, {"reportingComponent", "reportingController"}, {"source", "deprecatedSource"},
	{"count", "deprecatedCount"}, {"firstTimestamp", "deprecatedFirstTimestamp"}, {"lastTimestamp", "deprecatedLastTimestamp"},
}

const (
	oldName = iota
	newName
)

func renameEventFields(document []byte, from, to int) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(document, &fields); err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	delete(fields, "apiVersion")
	for _, names := range eventFields {
		if value, ok := fields[names[from]]; ok {
			delete(fields, names[from])
			fields[names[to]] = value
		}
	}
	return json.Marshal(fields)
}

func convertEvent(event, into kind.Object, from, to int) (kind.Object, error) {
	data, err := json.Marshal(event)
	if err == nil {
		data, err = renameEventFields(data, from, to)
	}
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	return into, err
}

func asNewEvent(o kind.Object) (kind.Object, error) {
	return convertEvent(o, &eventsv1.Event{}, oldName, newName)
}

func asOldEvent(o kind.Object) (kind.Object, error) {
	return convertEvent(o, &corev1.Event{}, newName, oldName)
}

func oldEventPatch(r sim.Request) ([]byte, error) {
	if r.PatchType != types.MergePatchType && r.PatchType != types.StrategicMergePatchType {
		return nil, sim.NotImplemented("patches of type " + string(r.PatchType) + " in " + newEvents.String())
	}
	return renameEventFields(r.Patch, newName, oldName)
}
