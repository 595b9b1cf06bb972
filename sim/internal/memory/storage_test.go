package memory_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim/internal/simtest"
	"github.com/squall/squall/sim/kind"
)

func TestAStorageClassIsFixedOnceCreated(t *testing.T) {
	w := start(t)
	class := simtest.Create(w, simtest.StorageClass("a"))
	for field, value := range map[string]string{"parameters": `{"a":"b"}`, "reclaimPolicy": `"Retain"`, "volumeBindingMode": `"WaitForFirstConsumer"`} {
		simtest.Refused(t, field, w.Try(patch(class, types.MergePatchType, fmt.Sprintf(`{%q:%s}`, field, value))), invalidAt(field))
	}
}

func TestAClaimGetsTheNewestDefaultClass(t *testing.T) {
	w := start(t)
	for _, names := range [][]string{{"a"}, {"c", "b"}} {
		w.RunFor(time.Minute)
		for _, name := range names {
			simtest.Create(w, simtest.With(simtest.StorageClass(name), func(c *storagev1.StorageClass) {
				c.Annotations = map[string]string{kind.DefaultClassAnnotation: "true"}
			}))
		}
	}
	simtest.Equal(t, "class, with a tie going to the first name", *simtest.Create(w, simtest.Claim("a")).Spec.StorageClassName, "b")
	simtest.Equal(t, "class of a claim that asks for none", *simtest.Create(w, simtest.With(simtest.Claim("b"), func(c *corev1.PersistentVolumeClaim) { c.Spec.StorageClassName = new("") })).Spec.StorageClassName, "")
}
