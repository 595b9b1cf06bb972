package admission

import (
	"fmt"
	"slices"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/namespace"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/object"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// hook is a webhook of either sort.
type hook struct {
	registrationv1.ValidatingWebhook
	reinvoked bool
}

func (h hook) GetParsedNamespaceSelector() (labels.Selector, error) {
	return parse(h.NamespaceSelector)
}

func (h hook) GetParsedObjectSelector() (labels.Selector, error) { return parse(h.ObjectSelector) }

func parse(selector *metav1.LabelSelector) (labels.Selector, error) {
	if selector == nil {
		return labels.Everything(), nil
	}
	return metav1.LabelSelectorAsSelector(selector)
}

func (w Write) hooks(of *kind.Kind) (hooks []hook) {
	// A broken configuration can always be put right.
	if rules.IsExemptAdmissionConfigurationResource(w.Attributes()) {
		return nil
	}
	for _, configuration := range w.World.Objects().List(of) {
		switch c := configuration.(type) {
		case *registrationv1.ValidatingWebhookConfiguration:
			for _, h := range c.Webhooks {
				hooks = append(hooks, hook{ValidatingWebhook: h})
			}
		case *registrationv1.MutatingWebhookConfiguration:
			for _, h := range c.Webhooks {
				hooks = append(hooks, mutating(h))
			}
		}
	}
	return hooks
}

func mutating(h registrationv1.MutatingWebhook) hook {
	return hook{
		reinvoked: h.ReinvocationPolicy != nil && *h.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy,
		ValidatingWebhook: registrationv1.ValidatingWebhook{
			Name: h.Name, ClientConfig: h.ClientConfig, TimeoutSeconds: h.TimeoutSeconds, FailurePolicy: h.FailurePolicy,
			Rules: h.Rules, MatchPolicy: h.MatchPolicy, MatchConditions: h.MatchConditions,
			NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector,
		},
	}
}

// match returns the version in which a webhook wants to see the write, or "" if it does not.
func (w Write) match(h hook) (string, error) {
	version := w.versionFor(h)
	if version == "" {
		return "", nil
	}
	attributes := w.Attributes()
	inNamespace := namespace.Matcher{NamespaceLister: namespaces{w.World.Objects()}}
	selected, refusal := inNamespace.MatchNamespaceSelector(h, attributes)
	if selected {
		selected, refusal = new(object.Matcher).MatchObjectSelector(h, attributes)
	}
	if refusal != nil {
		return "", refusal
	}
	if !selected {
		return "", nil
	}
	met, err := w.meetsConditions(h, version)
	if !met {
		return "", err
	}
	return version, nil
}

// versionFor prefers the request's own version, and then the earliest rule.
func (w Write) versionFor(h hook) string {
	attributes := w.Attributes()
	if slices.ContainsFunc(h.Rules, func(rule registrationv1.RuleWithOperations) bool {
		return (&rules.Matcher{Rule: rule, Attr: attributes}).Matches()
	}) {
		return w.Version
	}
	if w.Definition == nil || (h.MatchPolicy != nil && *h.MatchPolicy == registrationv1.Exact) {
		return ""
	}
	for _, rule := range h.Rules {
		for _, v := range w.Definition.Spec.Versions {
			w.Version = v.Name
			if (&rules.Matcher{Rule: rule, Attr: w.Attributes()}).Matches() {
				return v.Name
			}
		}
	}
	return ""
}

// namespaces implements client-go's NamespaceLister.
type namespaces struct{ objects *sim.Cache }

func (n namespaces) List(selector labels.Selector) ([]*corev1.Namespace, error) {
	return slices.DeleteFunc(sim.Only[*corev1.Namespace](n.objects.List(kind.Namespace)), func(o *corev1.Namespace) bool {
		return !selector.Matches(labels.Set(o.Labels))
	}), nil
}

// Get never says NotFound, at which the matcher would turn to a client.
func (n namespaces) Get(name string) (*corev1.Namespace, error) {
	if found := sim.Lookup[*corev1.Namespace](n.objects, "", name); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("namespaces %q not found", name)
}
