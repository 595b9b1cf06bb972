package memory

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	formats "k8s.io/apimachinery/pkg/util/validation"
)

// texts returns every short text of the characters that matter, and long ones around each limit.
func texts() []string {
	all := []string{""}
	for i := 0; len(all[i]) < 5; i++ {
		for _, c := range "a0A-_./ " {
			all = append(all, all[i]+string(c))
		}
	}
	for _, n := range []int{62, 63, 64, 252, 253, 254} {
		word, domain := strings.Repeat("a", n), strings.Repeat("a.", n)[:n-1]+"a"
		all = append(all, word, word+"-", "a/"+word, domain, domain+"-", domain+"/a")
	}
	return append(all, "é", "\u212a", "a`a", "a{a", "a:a")
}

func TestPlainNamesAreValidToKubernetes(t *testing.T) {
	for _, text := range texts() {
		agree := func(what string, passed bool, problems int) {
			if passed && problems > 0 {
				t.Errorf("%q passed as %s", text, what)
			}
		}
		asKey, asValue := map[string]string{text: "a"}, map[string]string{"a": text}
		agree("a DNS label", isDNSLabel(text) == nil, len(formats.IsDNS1123Label(text)))
		agree("a subdomain", isDNSSubdomain(text) == nil, len(formats.IsDNS1123Subdomain(text)))
		agree("a prefix", nameIsDNSSubdomain(text, true) == nil, len(validation.NameIsDNSSubdomain(text, true)))
		agree("a name", nameIsDNSLabel(text, false) == nil, len(validation.NameIsDNSLabel(text, false)))
		agree("a Service", nameIsDNS1035Label(text, false) == nil, len(validation.NameIsDNS1035Label(text, false)))
		agree("a ConfigMap's key", isConfigMapKey(text) == nil, len(formats.IsConfigMapKey(text)))
		agree("a label's key", plainLabels(asKey), len(metavalidation.ValidateLabels(asKey, nil)))
		agree("a label's value", plainLabels(asValue), len(metavalidation.ValidateLabels(asValue, nil)))
		agree("an annotation's key", plainAnnotations(asKey), len(validation.ValidateAnnotations(asKey, nil)))
	}
}

func TestOversizedAnnotationsAreNotPlain(t *testing.T) {
	value := strings.Repeat("x", validation.TotalAnnotationSizeLimitB-1)
	if !plainAnnotations(map[string]string{"a": value}) || plainAnnotations(map[string]string{"ab": value}) {
		t.Error("the limit is not where Kubernetes has it")
	}
}
