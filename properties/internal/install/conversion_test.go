package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/squall/squall/sim/kind"
)

const conversionPatch = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gauges.example.com}
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig: {service: {namespace: system, name: webhook-service, path: /patched}}
      conversionReviewVersions: [v1]
`

func TestAConversionPatchIsAppliedToItsDefinition(t *testing.T) {
	patch := filepath.Join(t.TempDir(), "patch.yaml")
	if err := os.WriteFile(patch, []byte(conversionPatch), 0o644); err != nil {
		t.Fatal(err)
	}
	var s Set
	if err := s.Read([]string{"../../testdata/crds", patch}, kind.Definition); err != nil || len(s.objects) != 1 {
		t.Fatalf("%d objects, %v", len(s.objects), err)
	}
	if service := s.objects[0].(*apiextensionsv1.CustomResourceDefinition).Spec.Conversion.Webhook.ClientConfig.Service; *service.Path != "/patched" {
		t.Errorf("the webhook is at %+v", service)
	}
	err := new(Set).Read([]string{patch}, kind.Definition)
	if err == nil || !strings.Contains(err.Error(), `patch.yaml:1: this is a patch of "gauges.example.com"`) {
		t.Errorf("a patch of nothing gave %v", err)
	}
}
