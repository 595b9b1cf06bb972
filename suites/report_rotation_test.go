package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/squall/squall/suites"
	. "github.com/squall/squall/suites/match"
)

var _ = Describe("Units that rotate for ever", Label("rotation", "lp1895598"), func() {
	Describe("a podspec with a set of files, whose provisioner keeps restarting", func() {
		restarts := story("fault map-reorder", "juju deploy dashboard", "settle").Then(repeated(80, "fault rewind 1s", "wait 5s")...)

		It("gets a new unit for each new order of the files", func(ctx SpecContext) {
			outcome := play(ctx, restarts, "unsorted-files")
			Expect(outcome).To(Violate("no-churn"))
			Expect(outcome.Status.Units("dashboard")).To(ConsistOf(HaveField("Number", BeNumerically(">=", 30))))
		})

		// A pod has to be replaced in the seconds that its init takes, which happens about once in a story.
		It("sees remote init fail on pods that vanished", func(ctx SpecContext) {
			var logged []string
			for s := restarts; s.Seed <= 8 && len(logged) == 0; s.Seed++ {
				logged = matching(texts(play(ctx, s, "unsorted-files"), "log"), "remote init failed")
			}
			Expect(logged).NotTo(BeEmpty())
		})

		It("keeps its one unit when the files are sorted", func(ctx SpecContext) {
			outcome := play(ctx, restarts)
			Expect(outcome).To(And(Pass(), HaveUnits("dashboard", 0)))
			Expect(texts(outcome, "log")).NotTo(ContainElement(ContainSubstring("remote init failed")))
			Expect(suites.Objects[*appsv1.Deployment](outcome, "dashboard")).To(ConsistOf(HaveField("Generation", int64(1))))
		})
	})

	Describe("a config change while deletion is slow", func() {
		slowly := story("juju deploy dashboard", "juju deploy keeper", "settle", "fault slow-delete 2m", "juju config dashboard title=Uptime")
		bystanderStarts := func(o *suites.Outcome) []string {
			return matching(texts(o, "worker"), "caas-unit-provisioner/keeper started")
		}

		It("crashes the provisioner on a RoleBinding, and restarts it for every application", func(ctx SpecContext) {
			outcome := play(ctx, slowly, "rbac-recreate")
			Expect(texts(outcome, "worker")).To(ContainElement(MatchRegexp(`^caas-unit-provisioner crashed: .*resource is still being deleted`)))
			Expect(len(bystanderStarts(outcome))).To(BeNumerically(">", 3))
			Expect(outcome).To(Violate("no-churn"))
		})

		It("disturbs nobody when the RoleBinding is left alone", func(ctx SpecContext) {
			outcome := play(ctx, slowly)
			Expect(outcome).To(Pass())
			Expect(bystanderStarts(outcome)).To(HaveLen(1))
		})
	})
})
