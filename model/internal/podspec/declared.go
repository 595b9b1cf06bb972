package podspec

import (
	"cmp"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	networkingv1 "k8s.io/api/networking/v1"
	networkingv1beta1 "k8s.io/api/networking/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/document"
)

// declaration is a named object of kubernetesResources, whose body is yet to be read.
type declaration struct {
	at   document.Node
	meta metav1.ObjectMeta
	body document.Node
}

// byName reads the older form: a map from names to bodies.
func byName(n document.Node, _ string) (all []declaration) {
	for _, entry := range n.Entries() {
		all = append(all, declaration{at: entry.Node, meta: metav1.ObjectMeta{Name: entry.Key}, body: entry.Node})
	}
	return checked(all)
}

// listed reads the newer form: a list, with each body under a key.
func listed(n document.Node, key string) (all []declaration) {
	for _, item := range n.Items() {
		var raw struct {
			Name        string            `json:"name"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
			Spec        document.Node     `json:"spec"`
			Webhooks    document.Node     `json:"webhooks"`
		}
		item.Decode(&raw)
		if other := map[string]string{"spec": "webhooks", "webhooks": "spec"}[key]; !item.Field(other).Missing() {
			item.Field(other).Errorf("unknown key %q; did you mean %q?", other, key)
		}
		all = append(all, declaration{at: item, meta: metav1.ObjectMeta{Name: raw.Name, Labels: raw.Labels, Annotations: raw.Annotations}, body: item.Field(key)})
	}
	return checked(all)
}

func checked(all []declaration) []declaration {
	names := map[string]bool{}
	for _, d := range all {
		checkObjectName(d.at, d.meta.Name)
		if checkLabels(d.at, d.meta.Labels); names[d.meta.Name] {
			d.at.Errorf("the name %q is given twice", d.meta.Name)
		}
		names[d.meta.Name] = true
	}
	return all
}

func checkObjectName(at document.Node, name string) {
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		at.Errorf("the name %q must be lower-case letters, digits, and inner hyphens and dots", name)
	}
}

func checkLabels(at document.Node, labels map[string]string) {
	var problems []string
	for _, problem := range metav1validation.ValidateLabels(labels, field.NewPath("labels")) {
		problems = append(problems, problem.Error())
	}
	if len(problems) > 0 {
		at.Errorf("%s", slices.Min(problems))
	}
}

// unanswered selects no object. Containers run no code, so a webhook that was called would refuse every request.
var unanswered = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
	{Key: "squall.example/answered", Operator: metav1.LabelSelectorOpExists}, {Key: "squall.example/answered", Operator: metav1.LabelSelectorOpDoesNotExist},
}}

func (s *Spec) readWebhooks(mutating, validating []declaration) {
	// v1beta1 had defaults for what v1 requires.
	complete := func(effects **admissionv1.SideEffectClass, versions *[]string, selector **metav1.LabelSelector) {
		if *effects == nil || (**effects != admissionv1.SideEffectClassNone && **effects != admissionv1.SideEffectClassNoneOnDryRun) {
			*effects = new(admissionv1.SideEffectClassNoneOnDryRun)
		}
		if *selector = unanswered; len(*versions) == 0 {
			*versions = []string{"v1beta1"}
		}
	}
	for _, d := range mutating {
		o := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: d.meta}
		d.body.Decode(&o.Webhooks)
		for i := range o.Webhooks {
			complete(&o.Webhooks[i].SideEffects, &o.Webhooks[i].AdmissionReviewVersions, &o.Webhooks[i].ObjectSelector)
		}
		s.Objects = append(s.Objects, o)
	}
	for _, d := range validating {
		o := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: d.meta}
		d.body.Decode(&o.Webhooks)
		for i := range o.Webhooks {
			complete(&o.Webhooks[i].SideEffects, &o.Webhooks[i].AdmissionReviewVersions, &o.Webhooks[i].ObjectSelector)
		}
		s.Objects = append(s.Objects, o)
	}
	for _, d := range slices.Concat(mutating, validating) {
		if len(d.body.Items()) == 0 {
			d.at.Errorf("the webhook configuration %q needs a webhook", d.meta.Name)
		}
		s.ignore(d.at, "the webhooks of "+d.meta.Name+" are made, but select nothing: containers run no code, so nothing would answer them")
	}
}

func (s *Spec) readIngresses(all []declaration) {
	for _, d := range all {
		o := &networkingv1.Ingress{ObjectMeta: d.meta}
		if s.Objects = append(s.Objects, o); !mentions(d.body, "serviceName") {
			d.body.Decode(&o.Spec)
			continue
		}
		var old networkingv1beta1.IngressSpec
		d.body.Decode(&old)
		o.Spec = upgradeIngress(old)
	}
}

// mentions reports whether a key is anywhere within a value.
func mentions(n document.Node, key string) bool {
	if n.IsList() {
		return slices.ContainsFunc(n.Items(), func(item document.Node) bool { return mentions(item, key) })
	}
	return n.IsMap() && slices.ContainsFunc(n.Entries(), func(e document.Entry) bool { return e.Key == key || mentions(e.Node, key) })
}

func upgradeIngress(old networkingv1beta1.IngressSpec) networkingv1.IngressSpec {
	backend := func(b networkingv1beta1.IngressBackend) networkingv1.IngressBackend {
		if b.Resource != nil {
			return networkingv1.IngressBackend{Resource: b.Resource}
		}
		port := networkingv1.ServiceBackendPort{Name: b.ServicePort.StrVal, Number: b.ServicePort.IntVal}
		return networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: b.ServiceName, Port: port}}
	}
	spec := networkingv1.IngressSpec{IngressClassName: old.IngressClassName}
	if old.Backend != nil {
		spec.DefaultBackend = new(backend(*old.Backend))
	}
	for _, tls := range old.TLS {
		spec.TLS = append(spec.TLS, networkingv1.IngressTLS(tls))
	}
	for _, rule := range old.Rules {
		upgraded := networkingv1.IngressRule{Host: rule.Host}
		if rule.HTTP != nil {
			upgraded.HTTP = &networkingv1.HTTPIngressRuleValue{}
			for _, path := range rule.HTTP.Paths {
				pathType := cmp.Or((*networkingv1.PathType)(path.PathType), new(networkingv1.PathTypeImplementationSpecific))
				upgraded.HTTP.Paths = append(upgraded.HTTP.Paths, networkingv1.HTTPIngressPath{Path: path.Path, PathType: pathType, Backend: backend(path.Backend)})
			}
		}
		spec.Rules = append(spec.Rules, upgraded)
	}
	return spec
}
