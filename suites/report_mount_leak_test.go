package suites_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/model/status"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/suites"
	. "github.com/squall/squall/suites/match"
)

var _ = Describe("A crash loop that leaks mounts", Label("mount-leak", "cinder-csi"), func() {
	crashing := story("kubectl apply -f builtin:csi-node", "settle", "fault crash-loop csi-node 90m", "wait 90m", "juju deploy gateway")
	tableSizes := func(o *suites.Outcome) (sizes []int) {
		for _, m := range suites.Facts[sim.Mounts](o) {
			if m.Node == "node-1" {
				sizes = append(sizes, m.Entries)
			}
		}
		return sizes
	}

	It("doubles the entries with each start, to tens of thousands, until no container starts", func(ctx SpecContext) {
		outcome := play(ctx, crashing, "nested-mounts")
		sizes := tableSizes(outcome)
		for i, shared := range []int{4, 8, 16, 32, 64, 128, 256} {
			Expect(sizes[i] - sizes[0] + 4).To(Equal(shared))
		}
		Expect(sizes[len(sizes)-1]).To(Equal(100_000))
		Expect(suites.Objects[*corev1.Pod](outcome, "gateway")).To(ConsistOf(HaveField("Status.InitContainerStatuses",
			ConsistOf(HaveField("LastTerminationState.Terminated.Message", ContainSubstring("no space left on device"))))))
		Expect(outcome).To(And(Violate("mounts-bounded"), HaveScale("gateway", "0/1")))
	})

	It("leaves the table as it is when no mount is nested", func(ctx SpecContext) {
		outcome := play(ctx, crashing)
		Expect(tableSizes(outcome)).To(HaveLen(1))
		Expect(outcome).To(And(Pass(), HaveStatus("gateway", status.Active, "")))
	})
})
