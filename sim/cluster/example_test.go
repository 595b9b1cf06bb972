package cluster_test

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
)

func ExampleStart() {
	w := sim.New(sim.Options{Seed: 1})
	defer w.Close()
	_, err := cluster.Start(w)
	if err != nil {
		panic(err)
	}
	_, err = w.Do(sim.Identity{Name: "me", Role: sim.User}, sim.Write(sim.VerbCreate, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web:1"}}},
	}))
	if err != nil {
		panic(err)
	}
	w.Settle(time.Minute, time.Hour)
	fmt.Println(sim.Lookup[*corev1.Pod](w.Objects(), "default", "web").Status.Phase)
	// Output: Running
}
