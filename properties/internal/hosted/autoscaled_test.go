package hosted

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/squall/squall/properties/internal/judge"
)

func TestOnlyACountIsLeftToAnAutoscaler(t *testing.T) {
	const count, image = "deployment/web .spec.replicas ends as 3, but as 1", "deployment/web .image ends as a, but as b"
	for _, c := range []struct {
		key, value, message string
		want                bool
	}{
		{"enableInTreeAutoscaling", "true", count, true},
		{"autoscaler.enabled", "true", "the number of pod/web-* ends as 3, but as 1", true},
		{"autoscaler.enabled", "true", image, false},
		{"autoscaler.enabled", "false", count, false},
		{"autoscaler.verbose", "true", count, false},
	} {
		o := &appsv1.Deployment{}
		o.Spec.Template.Labels = map[string]string{c.key: c.value}
		if got := isLeftToAutoscaler(o, judge.Breach{Message: c.message}); got != c.want {
			t.Errorf("%+v: got %t", c, got)
		}
	}
}
