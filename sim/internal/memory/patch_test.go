package memory_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestPatchTypes(t *testing.T) {
	const side = `{"name":"side","image":"side:1"}`
	const containers = `{"spec":{"template":{"spec":{"containers":[` + side + `]}}}}`
	for _, c := range []struct {
		how  types.PatchType
		body string
		want []string
	}{
		{types.MergePatchType, containers, []string{"side"}},
		{types.StrategicMergePatchType, containers, []string{"side", "app"}},
		{types.JSONPatchType, `[{"op":"add","path":"/spec/template/spec/containers/-","value":` + side + `}]`, []string{"app", "side"}},
	} {
		w := start(t)
		d := simtest.Create(w, simtest.Deployment("a", 1))
		simtest.Refused(t, "malformed "+string(c.how), w.Try(patch(d, c.how, "{")), apierrors.IsBadRequest)
		w.Must(patch(d, c.how, c.body))
		var names []string
		for _, container := range simtest.Current(w, d).Spec.Template.Spec.Containers {
			names = append(names, container.Name)
			simtest.Equal(t, "defaulted pull policy", container.ImagePullPolicy, corev1.PullIfNotPresent)
		}
		simtest.Sequence(t, string(c.how), names, c.want...)
	}
}

func TestRefusedPatches(t *testing.T) {
	w := start(t)
	m := simtest.Create(w, simtest.ConfigMap("a"))
	simtest.Refused(t, "failed test", w.Try(patch(m, types.JSONPatchType, `[{"op":"test","path":"/data/key","value":"other"}]`)), apierrors.IsInvalid)
	simtest.Refused(t, "rename", w.Try(patch(m, types.MergePatchType, `{"metadata":{"name":"b"}}`)), apierrors.IsBadRequest)
	simtest.Refused(t, "new UID", w.Try(patch(m, types.MergePatchType, `{"metadata":{"uid":"b"}}`)), apierrors.IsInvalid)
	simtest.Refused(t, "missing object", w.Try(patch(simtest.ConfigMap("b"), types.MergePatchType, `{}`)), apierrors.IsNotFound)
}

func TestAPatchOfMetadataAloneKeepsTheRestAndIsChecked(t *testing.T) {
	for _, how := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType} {
		w := start(t)
		before := simtest.Create(w, simtest.Deployment("a", 2))
		w.Must(patch(before, how, `{"metadata":{"labels":{"a":"b"},"annotations":{"c":"d"}}}`))
		after := simtest.Current(w, before)
		simtest.Equal(t, "the label and the annotation", after.Labels["a"]+after.Annotations["c"], "bd")
		simtest.Equal(t, "the same spec", kind.Same(&after.Spec, &before.Spec), true)
		simtest.Equal(t, "the label of the earlier state", before.Labels["a"], "")

		w.Must(patch(before, how, `{"metadata":{"labels":{"a":"b"}}}`))
		simtest.Equal(t, "the version after no change", simtest.Current(w, before).ResourceVersion, after.ResourceVersion)
		simtest.Refused(t, "a bad label", w.Try(patch(before, how, `{"metadata":{"labels":{"a":"-"}}}`)), apierrors.IsInvalid)
		simtest.Refused(t, "a bad annotation", w.Try(patch(before, how, `{"metadata":{"annotations":{"-":""}}}`)), apierrors.IsInvalid)
	}
}
