package sim_test

import (
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/simtest"
)

func TestClientsetCopiesAtTheDoor(t *testing.T) {
	w := served(t)
	play(w, func(a *sim.Actor) error {
		client, sent := a.Client().CoreV1().ConfigMaps("default"), simtest.ConfigMap("a")
		created, err := client.Create(t.Context(), sent, metav1.CreateOptions{})
		if err != nil {
			return err
		}
		simtest.Equal(t, "UID of the object sent", sent.UID, "")
		list, err := client.List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		sent.Data["key"], created.Data["key"], list.Items[0].Data["key"] = "sent", "created", "listed"
		return nil
	})
	simtest.Equal(t, "stored value", simtest.Current(w, simtest.ConfigMap("a")).Data["key"], "value")
}

func TestClientsetWritesAndScales(t *testing.T) {
	w := served(t)
	simtest.Create(w, simtest.Deployment("web", 1))
	play(w, func(a *sim.Actor) error {
		ctx, client := t.Context(), a.Client().AppsV1().Deployments("default")
		stale, err := client.Get(ctx, "web", metav1.GetOptions{})
		if err != nil {
			return err
		}
		scale, err := client.GetScale(ctx, "web", metav1.GetOptions{})
		if err != nil {
			return err
		}
		scale.Spec.Replicas += 2
		if _, err := client.UpdateScale(ctx, "web", scale, metav1.UpdateOptions{}); err != nil {
			return err
		}
		_, err = client.Update(ctx, stale, metav1.UpdateOptions{})
		simtest.Refused(t, "stale update", err, apierrors.IsConflict)
		if err := client.Delete(ctx, "web", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}); err != nil {
			return err
		}
		patched, err := client.Patch(ctx, "web", types.MergePatchType, []byte(`{"spec":{"paused":true}}`), metav1.PatchOptions{})
		if err != nil {
			return err
		}
		simtest.Equal(t, "replicas", *patched.Spec.Replicas, 3)
		simtest.Equal(t, "paused", patched.Spec.Paused, true)
		simtest.Refused(t, "delete of another UID", client.Delete(ctx, "web", *metav1.NewPreconditionDeleteOptions("other")), apierrors.IsConflict)
		return client.Delete(ctx, "web", metav1.DeleteOptions{})
	})
	simtest.Equal(t, "deployments left", len(simtest.All[*appsv1.Deployment](w)), 0)
}

func TestClientsetWatchWakesItsActor(t *testing.T) {
	w := served(t)
	w.After(time.Minute, func() {
		simtest.Create(w, simtest.ConfigMap("other"))
		w.Must(sim.Deletion(simtest.Edit(w, simtest.Create(w, simtest.ConfigMap("a")), func(m *corev1.ConfigMap) { m.Data = nil })))
	})
	var got []watch.EventType
	play(w, func(a *sim.Actor) error {
		stream, err := a.Client().CoreV1().ConfigMaps("default").Watch(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=a"})
		if err != nil {
			return err
		}
		defer stream.Stop()
		for len(got) < 3 {
			select {
			case e := <-stream.ResultChan():
				got = append(got, e.Type)
			default:
				a.Wait()
			}
		}
		return nil
	})
	simtest.Sequence(t, "events", got, watch.Added, watch.Modified, watch.Deleted)
}

func TestClientsetSaysWhatIsNotImplemented(t *testing.T) {
	play(served(t), func(a *sim.Actor) error {
		_, err := a.Client().AppsV1beta1().Deployments("default").Get(t.Context(), "a", metav1.GetOptions{})
		simtest.Refused(t, "an old version", err, simtest.IsNotImplemented)
		pods := a.Client().CoreV1().Pods("default")
		simtest.Refused(t, "delete collection", pods.DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}), simtest.IsNotImplemented)
		return nil
	})
}
