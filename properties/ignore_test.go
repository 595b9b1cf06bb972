package properties_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestAPathFromAReportWorksInIgnore(t *testing.T) {
	for want, beat := range map[string]func(ctx context.Context, c client.Client, s *corev1.Service, now string) error{
		".status.conditions[Ready].message": func(ctx context.Context, c client.Client, s *corev1.Service, now string) error {
			meta.SetStatusCondition(&s.Status.Conditions, metav1.Condition{Type: "Ready", Status: "True", Reason: "Up", Message: now})
			return c.Status().Update(ctx, s)
		},
		".metadata.annotations.example.com/beat": func(ctx context.Context, c client.Client, s *corev1.Service, now string) error {
			metav1.SetMetaDataAnnotation(&s.ObjectMeta, "example.com/beat", now)
			return c.Update(ctx, s)
		},
		".spec.ports[53/UDP].name": func(ctx context.Context, c client.Client, s *corev1.Service, now string) error {
			s.Spec.Ports[1].Name = "at-" + now
			return c.Update(ctx, s)
		},
	} {
		t.Run(want, func(t *testing.T) {
			dns := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "dns", Namespace: "default"}, Spec: corev1.ServiceSpec{
				Ports: []corev1.ServicePort{{Name: "tcp", Port: 53}, {Name: "udp", Port: 53, Protocol: "UDP"}},
			}}
			s := copier(t, func(ctx context.Context, c client.Client, _ *corev1.ConfigMap) (ctrl.Result, error) {
				service := &corev1.Service{}
				if err := c.Get(ctx, client.ObjectKeyFromObject(dns), service); err != nil {
					return ctrl.Result{}, err
				}
				return ctrl.Result{RequeueAfter: time.Minute}, beat(ctx, c, service, fmt.Sprint(time.Now().Unix()/60))
			})
			play := func() error {
				script := start(t, s)
				return errors.Join(script.Create(t.Context(), dns.DeepCopy()), script.Do("create configmap/a", "settle"), script.Stop())
			}
			paths := regexp.MustCompile(`(?m)^ +(\.\S+): .* -> `).FindAllStringSubmatch(fmt.Sprint(play()), -1)
			if len(paths) == 0 || paths[len(paths)-1][1] != want {
				t.Fatalf("the report shows %q", paths)
			}
			s.Ignore = []string{want}
			must(t, play())
		})
	}
}
