package admission

import (
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/internal/crd"
	"github.com/squall/squall/sim/kind"
)

// hook is a webhook of either sort.
type hook struct {
	registrationv1.ValidatingWebhook
	reinvoked bool
}

func (w Write) hooks(of *kind.Kind) (hooks []hook) {
	// A broken configuration can always be put right.
	if w.Kind.Group == registrationv1.GroupName {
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
				hooks = append(hooks, hook{
					reinvoked: h.ReinvocationPolicy != nil && *h.ReinvocationPolicy == registrationv1.IfNeededReinvocationPolicy,
					ValidatingWebhook: registrationv1.ValidatingWebhook{
						Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy, MatchPolicy: h.MatchPolicy,
						NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector, MatchConditions: h.MatchConditions,
					},
				})
			}
		}
	}
	return hooks
}

// match returns the version in which a webhook wants to see the write, or "" if it does not.
func (w Write) match(h hook) (string, error) {
	versions := []string{w.Version}
	if w.Definition != nil && (h.MatchPolicy == nil || *h.MatchPolicy == registrationv1.Equivalent) {
		for _, v := range w.Definition.Spec.Versions {
			versions = append(versions, v.Name)
		}
	}
	i := slices.IndexFunc(versions, func(version string) bool {
		return slices.ContainsFunc(h.Rules, func(rule registrationv1.RuleWithOperations) bool { return w.fallsUnder(rule, version) })
	})
	if i < 0 || (!selects(h.ObjectSelector, w.New) && !selects(h.ObjectSelector, w.Old)) || !w.inNamespace(h.NamespaceSelector) {
		return "", nil
	}
	if len(h.MatchConditions) > 0 {
		return "", sim.NotImplemented("the matchConditions of webhook " + h.Name)
	}
	return versions[i], nil
}

func (w Write) fallsUnder(rule registrationv1.RuleWithOperations, version string) bool {
	scope := registrationv1.ClusterScope
	if w.Kind.Namespaced {
		scope = registrationv1.NamespacedScope
	}
	namesResource := func(pattern string) bool {
		resource, subresource, _ := strings.Cut(pattern, "/")
		return (resource == "*" || resource == w.Kind.Resource) && (subresource == "*" || subresource == w.Subresource)
	}
	return covers(rule.Operations, registrationv1.OperationType(w.Operation)) && covers(rule.APIGroups, w.Kind.Group) && covers(rule.APIVersions, version) &&
		slices.ContainsFunc(rule.Resources, namesResource) && (rule.Scope == nil || *rule.Scope == registrationv1.AllScopes || *rule.Scope == scope)
}

func covers[T ~string](patterns []T, value T) bool {
	return slices.Contains(patterns, value) || slices.Contains(patterns, "*")
}

func (w Write) inNamespace(selector *metav1.LabelSelector) bool {
	switch {
	case w.Kind == kind.Namespace:
		return selects(selector, w.New) || selects(selector, w.Old)
	case w.Kind.Namespaced:
		return selects(selector, w.World.Objects().Get(sim.Key{Kind: kind.Namespace, Name: w.Namespace}))
	}
	return true
}

func selects(selector *metav1.LabelSelector, o kind.Object) bool {
	if o == nil || selector == nil {
		return o != nil
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && parsed.Matches(labels.Set(o.GetLabels()))
}

func pathOf(config registrationv1.WebhookClientConfig) string {
	if config.Service != nil {
		return crd.WebhookPath(config.Service.Path, config.URL)
	}
	return crd.WebhookPath(nil, config.URL)
}
