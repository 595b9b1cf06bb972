package suites_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/suites"
	. "github.com/squall/squall/suites/match"
)

var _ = Describe(`Deployments that hang at "installing agent"`, Label("installing-agent", "lp1946382"), func() {
	deployed := story("juju deploy webapp", "settle")
	redeployed := func(flags string) suites.Story {
		return deployed.Then("juju remove-application webapp "+flags, "wait gone webapp", "juju deploy webapp")
	}
	healthy := And(Pass(), HaveUnits("webapp", 0), HaveScale("webapp", "1"), HaveStatus("webapp", status.Active, ""))

	Describe("an image that the store cannot supply", func() {
		noImage := story("juju deploy sample-sidecar-noimage webapp")

		It("shows 0/1 installing agent with no pod, while the worker restarts every 3 seconds", func(ctx SpecContext) {
			outcome := play(ctx, noImage, "silent-resource-error")
			Expect(outcome).To(And(HaveScale("webapp", "0/1"), HaveStatus("webapp", status.Waiting, "installing agent"), Violate("honest-status")))
			Expect(suites.Objects[*corev1.Pod](outcome, "")).To(BeEmpty())
			periods := outcome.Events[len(outcome.Events)-1].At / (3 * time.Second)
			Expect(periods).To(BeNumerically(">=", 120))
			Expect(len(matching(texts(outcome, "worker"), "caas-application-provisioner/webapp crashed"))).To(BeNumerically("~", periods, 3))
		})

		It("shows the cause when the error is reported", func(ctx SpecContext) {
			Expect(play(ctx, noImage)).To(And(Pass(), HaveStatus("webapp", status.Error, `resource "image" not found`)))
		})
	})

	Describe("an etcd timeout on the broker's first read", func() {
		It("takes down the workers that depend on the broker, and they come back", func(ctx SpecContext) {
			outcome := play(ctx, story("fault etcd-timeout --on get/namespaces", "juju deploy webapp"))
			Expect(texts(outcome, "worker")).To(ContainElements(
				MatchRegexp(`^caas-broker-tracker crashed: .*etcdserver: request timed out`), "caas-application-provisioner stopped"))
			Expect(outcome).To(healthy)
		})
	})

	Describe("a removal and a redeploy", func() {
		It("mounts the dead application's claim when the lookup ignores the storage id", func(ctx SpecContext) {
			outcome := play(ctx, redeployed(""), "pvc-lookup-ignores-id")
			Expect(outcome).To(Violate("pvc-never-reused"))
			Expect(outcome.Status.Storage()).To(ConsistOf(And(HaveField("ID", "data/0"), HaveField("Status", status.Attached))))
		})

		It("has two units at scale 1, one stuck, when the unit counter survives", func(ctx SpecContext) {
			Expect(play(ctx, redeployed(""), "unit-counter-survives")).To(And(
				HaveUnits("webapp", 0, 1), HaveStatus("webapp/1", status.Waiting, "installing agent"), Violate("units-converge")))
		})

		It("leaves the old storage worker running when that waits for not-found", func(ctx SpecContext) {
			outcome := play(ctx, redeployed(""), "storage-worker-outlives-app")
			Expect(matching(texts(outcome, "worker"), "caas-storage-provisioner/webapp")).To(HaveExactElements(HaveSuffix("started"), HaveSuffix("started")))
			Expect(outcome).To(Violate("no-leaks"))
		})

		It("logs errors when a removed attachment is taken for one", func(ctx SpecContext) {
			outcome := play(ctx, redeployed(""), "attachment-not-found")
			Expect(texts(outcome, "log")).To(ConsistOf(MatchRegexp(`^error: .*attachment of data/0 to webapp/0: not found`)))
			Expect(outcome).To(Violate("quiet-workers"))
		})

		It("loses its new unit a minute later when forced clean-ups go by name", func(ctx SpecContext) {
			outcome := play(ctx, redeployed("--force"), "force-cleanup-by-name")
			Expect(len(matching(texts(outcome, "unit"), "unit webapp/0 removed"))).To(BeNumerically(">", 1))
			Expect(outcome).To(Violate("no-churn"))
		})

		It("starts no pod when it inherits the StatefulSet, whose mounts and claim templates then name different ids", func(ctx SpecContext) {
			if *backend != "memory" {
				Skip("the report's server was older than the real one here")
			}
			reported := redeployed("--force --no-wait")
			reported.Kubernetes = "1.33"
			outcome := play(ctx, reported, "orphan-statefulset")
			Expect(outcome).To(And(HaveScale("webapp", "0/1"), Violate("units-converge")))
			set := suites.Objects[*appsv1.StatefulSet](outcome, "webapp")[0]
			Expect(set.Spec.Template.Spec.Containers[0].VolumeMounts).To(ContainElement(HaveField("Name",
				And(HavePrefix("webapp-data-"), Not(Equal(set.Spec.VolumeClaimTemplates[0].Name))))))
			Expect(suites.Objects[*corev1.Pod](outcome, "")).To(BeEmpty())
		})

		It("has its update of the inherited StatefulSet refused by Kubernetes 1.34", func(ctx SpecContext) {
			outcome := play(ctx, redeployed("--force --no-wait"), "orphan-statefulset")
			Expect(outcome).To(And(HaveScale("webapp", "0/1"), Violate("units-converge")))
			Expect(outcome.String()).To(MatchRegexp(`volumeMounts\[\d\]\.name: Not found: "webapp-data-`))
		})

		DescribeTable("is clean with none of these defects", func(ctx SpecContext, flags string) {
			outcome := play(ctx, redeployed(flags))
			Expect(outcome).To(healthy)
			Expect(outcome.Status.Storage()).To(HaveExactElements(HaveField("Status", status.Detached), HaveField("Status", status.Attached)))
			Expect(texts(outcome, "log")).To(BeEmpty())
			Expect(matching(texts(outcome, "unit"), "unit webapp/0 removed")).To(HaveLen(1))
		}, Entry(nil, ""), Entry(nil, "--force"), Entry(nil, "--force --no-wait"))
	})

	Describe("added units whose charm has them wait", func() {
		added := story("juju deploy sample-sidecar-standby webapp", "settle", "juju add-unit webapp -n 2")

		It("run, yet say installing agent for ever", func(ctx SpecContext) {
			Expect(play(ctx, added, "stale-installing-message")).To(And(
				HaveScale("webapp", "3"), HaveStatus("webapp/2", status.Waiting, "installing agent"), Violate("honest-status")))
		})

		It("show the charm's own message otherwise", func(ctx SpecContext) {
			Expect(play(ctx, added)).To(And(Pass(), HaveStatus("webapp/2", status.Waiting, "standing by")))
		})
	})

	Describe("a change of scale straight after the deployment", func() {
		early := story("juju deploy webapp", "juju scale-application webapp 3")

		It("stays at 1/3 when it is not retried", func(ctx SpecContext) {
			Expect(play(ctx, early, "early-scale-lost")).To(And(HaveScale("webapp", "1/3"), Violate("units-converge")))
		})

		It("reaches 3 otherwise", func(ctx SpecContext) {
			Expect(play(ctx, early)).To(And(Pass(), HaveScale("webapp", "3")))
		})
	})

	Describe("destroy-model after repeated deploys and forced removals", Label("destroy-model"), func() {
		DescribeTable("ends, and leaves no namespace, volume or cluster role", func(ctx SpecContext, defects ...string) {
			for seed := range uint64(5) {
				s := story(repeated(4,
					"juju deploy webapp -n 2 --trust", "wait 7s", "juju remove-application webapp --force --no-wait", "wait gone webapp",
					"juju deploy webapp", "wait 12s", "juju remove-application webapp --force", "wait gone webapp")...).
					Then("juju deploy webapp", "fault etcd-timeout 20s --percent 40", "juju destroy-model --destroy-storage")
				s.Seed = seed
				outcome := play(ctx, s, defects...)
				Expect(outcome.Status.Life).To(Equal(status.Removed))
				Expect(suites.Objects[*corev1.Namespace](outcome, status.ModelName)).To(BeEmpty())
				Expect(suites.Objects[*corev1.PersistentVolume](outcome, "")).To(BeEmpty())
				Expect(suites.Objects[*rbacv1.ClusterRole](outcome, "")).To(BeEmpty())
				if len(defects) == 0 {
					Expect(outcome).To(Pass())
				}
			}
		},
			Entry("in the reference model"),
			Entry("with the report's defects on", "pvc-lookup-ignores-id", "unit-counter-survives", "force-cleanup-by-name", "storage-worker-outlives-app"),
		)

		DescribeTable("hangs on a unit that is stuck at installing agent, if its teardown is left to that agent", func(ctx SpecContext, s suites.Story, stuckBy string) {
			s = s.Then("settle", "juju destroy-model --destroy-storage")
			Expect(play(ctx, s, stuckBy).Status.Life).To(Equal(status.Removed))
			Expect(play(ctx, s, stuckBy, "early-removal-hangs").Status.Life).To(Equal(status.Dying))
			Expect(play(ctx, s.Then("settle", "juju destroy-model --force"), stuckBy, "early-removal-hangs").Status.Life).To(Equal(status.Removed))
		},
			Entry("after a forced removal and a redeploy", redeployed("--force --no-wait"), "unit-counter-survives"),
			Entry("with an image that the store cannot supply", story("juju deploy sample-sidecar-noimage webapp"), "silent-resource-error"),
		)
	})
})
