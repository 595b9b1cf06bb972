package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/suites"
	. "github.com/squall/squall/suites/match"
)

var _ = Describe("Units and volumes lost on a podspec change", Label("lost-units", "lp1871388"), func() {
	reconfigured := story("juju deploy keeper -n 3", "settle", "juju config keeper log-level=debug")
	terminating := HaveField("DeletionTimestamp", Not(BeNil()))

	It("turns units 0-2 into 3-5, and leaves their mounted claims and volumes Terminating", func(ctx SpecContext) {
		outcome := play(ctx, reconfigured, "stateless-pod-report")
		Expect(outcome).To(And(HaveUnits("keeper", 3, 4, 5), Violate("no-churn"), Violate("storage-kept")))

		claims := suites.Objects[*corev1.PersistentVolumeClaim](outcome, "database-")
		Expect(claims).To(And(HaveLen(3), HaveEach(terminating)))
		for _, claim := range claims {
			Expect(suites.Objects[*corev1.PersistentVolume](outcome, claim.Spec.VolumeName)).To(ConsistOf(terminating))
		}
	})

	It("keeps units 0-2 and their claims when pods are reported as stateful", func(ctx SpecContext) {
		outcome := play(ctx, reconfigured)
		Expect(outcome).To(And(Pass(), HaveUnits("keeper", 0, 1, 2)))
		Expect(suites.Objects[*corev1.PersistentVolumeClaim](outcome, "database-")).To(And(HaveLen(3), Not(ContainElement(terminating))))
	})

	Describe("and, in a later release, on scaling to 0 and back", func() {
		rescaled := story("juju deploy webapp", "settle", "juju scale-application webapp 0", "settle", "juju scale-application webapp 1")

		It("gives an empty volume when detaching deletes the claim", func(ctx SpecContext) {
			outcome := play(ctx, rescaled, "detach-deletes-claim")
			Expect(outcome).To(Violate("storage-kept"))
			Expect(outcome.Status.Storage()).To(ConsistOf(HaveField("ID", "data/1")))
		})

		It("gives the old volume back otherwise", func(ctx SpecContext) {
			outcome := play(ctx, rescaled)
			Expect(outcome).To(Pass())
			Expect(outcome.Status.Storage()).To(ConsistOf(And(HaveField("ID", "data/0"), HaveField("Status", status.Attached))))
		})
	})
})
