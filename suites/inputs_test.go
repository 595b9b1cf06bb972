package suites_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/suites"
	"github.com/squall/squall/suites/internal/realtest"
	. "github.com/squall/squall/suites/match"
)

func TestWhatAPodspecDeclaresReachesTheCluster(t *testing.T) {
	for _, real := range []bool{false, true} {
		g, s := NewWithT(t), story("juju deploy ./testdata/declared", "settle", "juju config declared colour=red", "settle", "fault reboot", "settle")
		if real {
			s.Backend = realtest.Server(t, envtest.Options{}).NewWorld
		}
		outcome, err := s.Play(t.Context())
		g.Expect(outcome, err).To(And(Pass(), HaveScale("declared", "1")))
		g.Expect(outcome.Warnings).To(ConsistOf(
			ContainSubstring("the webhooks of tint are made, but select nothing"), ContainSubstring("podspec.yaml:37: Ingress is only stored"),
		))
		g.Expect(suites.Objects[*kind.Custom](outcome, "wall")[0].Content["spec"]).To(MatchJSON(`{"colour":"red"}`))
		g.Expect(suites.Objects[*kind.Custom](outcome, "wide")).To(ConsistOf(HaveField("Namespace", "")))
		g.Expect(suites.Objects[kind.Object](outcome, "squall-tint")).To(HaveLen(1))
		g.Expect(suites.Objects[*networkingv1.Ingress](outcome, "front")[0].Spec.Rules[0].HTTP.Paths[0].Backend.Service.Port.Number).To(BeEquivalentTo(80))

		removed, err := s.Then("juju remove-application declared").Play(t.Context())
		g.Expect(removed, err).To(Pass())
		g.Expect(suites.Objects[*apiextensionsv1.CustomResourceDefinition](removed, "")).To(BeEmpty())
	}
}

func TestWhatAPodspecDeclaresHoldsUnderFaults_Long(t *testing.T) {
	suites.Check(t, suites.Options{Runs: 200}, "testdata/declared")
}

func TestWhatKubectlGetPrintsCanBeApplied(t *testing.T) {
	g := NewWithT(t)
	outcome, err := story("kubectl apply -f testdata/namespace.yaml", "kubectl apply -f testdata/exported.json").Play(t.Context())
	g.Expect(outcome, err).To(Pass())
	g.Expect(outcome.Warnings).To(ConsistOf(
		ContainSubstring("exported.json:2: pod/web-5d4-x7k is left out: it is for its ReplicaSet to make"),
	))
	g.Expect(suites.Objects[*appsv1.Deployment](outcome, "web")).To(ConsistOf(HaveField("Status.ReadyReplicas", int32(2))))
	g.Expect(slices.Contains(suites.Objects[*corev1.PersistentVolumeClaim](outcome, "data")[0].Finalizers, "other.example/hold")).To(BeFalse())
	suites.Check(t, suites.Options{Runs: 10}, "testdata/exported.json")
}
