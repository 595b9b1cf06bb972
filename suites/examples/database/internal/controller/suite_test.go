package controller

import (
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/suites/internal/realtest"
)

var suite *testing.T

func TestSpecs(t *testing.T) {
	suite = t
	RegisterFailHandler(Fail)
	RunSpecs(t, "The database operator")
}

var _ = Describe("A database", func() {
	var cluster *properties.Script

	BeforeEach(func() {
		var err error
		cluster, err = properties.Start(suite, operator(correct))
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(cluster.Stop)
	})

	It("loads its schema once, though the answer to the create is lost", func(ctx SpecContext) {
		Expect(cluster.Fault("etcd-timeout --on create/jobs --outcome applied")).To(Succeed())
		Expect(cluster.Create(ctx, database("db", 2))).To(Succeed())
		Expect(cluster.Settle()).To(Succeed())

		var jobs batchv1.JobList
		Expect(cluster.List(ctx, &jobs)).To(Succeed())
		Expect(jobs.Items).To(ConsistOf(HaveField("Status.Succeeded", int32(1))))
	})

	It("gets a version, and cannot go back from it", func(ctx SpecContext) {
		db := database("db", 1)
		Expect(cluster.Create(ctx, db)).To(Succeed())
		Expect(db.Spec.Version).To(Equal("1.0"))
		Expect(cluster.Do("upgrade database/db 0.9")).To(MatchError(ContainSubstring("cannot go back")))
	})

	It("holds up under a search", func() {
		subject := operator(correct)
		subject.Runs = 5
		Expect(properties.Explore(suite, subject)).Error().NotTo(HaveOccurred())
	})
})

func TestPodsSurviveAReboot(t *testing.T) {
	g, ctx := NewWithT(t), t.Context()
	cluster, err := properties.Start(t, operator(correct))
	g.Expect(err).NotTo(HaveOccurred())

	g.Expect(cluster.Create(ctx, database("db", 2))).To(Succeed())
	g.Expect(cluster.Settle()).To(Succeed())
	var before, after corev1.Pod
	g.Expect(cluster.Get(ctx, client.ObjectKey{Namespace: "default", Name: "db-0"}, &before)).To(Succeed())

	g.Expect(cluster.Fault("reboot")).To(Succeed())
	g.Expect(cluster.Settle()).To(Succeed())
	g.Expect(cluster.Get(ctx, client.ObjectKeyFromObject(&before), &after)).To(Succeed())
	g.Expect(after.UID).To(Equal(before.UID))
	g.Expect(after.Status.ContainerStatuses[0].RestartCount).To(BeEquivalentTo(1))
}

func TestAScriptReportsAViolationOnce(t *testing.T) {
	g := NewWithT(t)
	cluster, err := properties.Start(t, operator(twoWritesWithNoRecovery))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cluster.Do("fault worker-crash --after create/secrets", "create database/db")).To(Succeed())
	g.Expect(cluster.Wait(time.Minute)).To(Succeed())
	g.Expect(cluster.Settle()).To(MatchError(And(ContainSubstring("VIOLATION of units-converge"), ContainSubstring("dies after create secrets/db-credentials"))))
	g.Expect(cluster.Stop()).To(Succeed())
	g.Expect(cluster.Settle()).To(MatchError(ContainSubstring("has stopped")))
}

func TestAFindingIsConfirmedOnTheControlPlane_Long(t *testing.T) {
	for name, c := range map[string]struct {
		subject properties.Subject
		outcome OmegaMatcher
	}{
		"with the mistake": {operator(twoWritesWithNoRecovery), MatchError(ContainSubstring("VIOLATION of units-converge"))},
		"without it":       {operator(correct), Succeed()},
	} {
		t.Run(name, func(t *testing.T) {
			c.subject.ControlPlane, c.subject.RealQuiet = true, 4*time.Second
			cluster, err := properties.Start(t, c.subject)
			realtest.Require(t, err)
			NewWithT(t).Expect(cluster.Do("fault worker-crash --after create/secrets", "create database/db", "settle")).To(c.outcome)
		})
	}
}
