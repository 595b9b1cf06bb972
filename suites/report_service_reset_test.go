package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/suites"
	. "github.com/squall/squall/suites/match"
)

var _ = Describe("Service types reset by a reboot", Label("service-reset", "lp2011814"), func() {
	deployed := story("juju deploy gateway", "settle")
	serviceOf := func(o *suites.Outcome) *corev1.Service { return suites.Objects[*corev1.Service](o, "gateway")[0] }
	ports := func(numbers ...int32) OmegaMatcher {
		var each []OmegaMatcher
		for _, number := range numbers {
			each = append(each, HaveField("Port", number))
		}
		return ConsistOf(each)
	}

	It("makes the charm's LoadBalancer a ClusterIP with port 65535 back, at the same address", func(ctx SpecContext) {
		before := serviceOf(play(ctx, deployed, "service-reset"))
		Expect(before.Spec.Type).To(Equal(corev1.ServiceTypeLoadBalancer))

		outcome := play(ctx, deployed.Then("fault reboot"), "service-reset")
		after := serviceOf(outcome)
		Expect(after.Spec.Type).To(Equal(corev1.ServiceTypeClusterIP))
		Expect(after.Spec.Ports).To(ports(65535, 80, 443))
		for _, c := range suites.Facts[sim.Change](outcome) {
			if earlier, ok := c.New.(*corev1.Service); ok && earlier.Name == after.Name {
				Expect(earlier.Spec.ClusterIP).To(Equal(after.Spec.ClusterIP))
			}
		}
		Expect(after.Status.LoadBalancer.Ingress).To(BeEmpty())
		Expect(outcome).To(Violate("foreign-fields-kept"))
	})

	It("still leaves a gap when the charm patches again on update-status", func(ctx SpecContext) {
		outcome := play(ctx, story("juju deploy sample-sidecar-relb gateway", "settle", "fault reboot controller"), "service-reset")
		Expect(serviceOf(outcome).Spec.Type).To(Equal(corev1.ServiceTypeLoadBalancer))
		Expect(outcome).To(Violate("foreign-fields-kept"))
	})

	It("keeps the LoadBalancer when a starting worker leaves the Service alone", func(ctx SpecContext) {
		outcome := play(ctx, deployed.Then("fault reboot"))
		Expect(outcome).To(Pass())
		Expect(serviceOf(outcome).Spec.Ports).To(ports(80, 443))
		Expect(serviceOf(outcome).Status.LoadBalancer.Ingress).To(HaveLen(1))
	})
})
