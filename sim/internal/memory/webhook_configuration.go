package memory

import (
	"net/url"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	formats "k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/internal/admission"
)

const maxMatchConditions = 64

var webhooksPath = field.NewPath("webhooks")

var validatingWebhookRules = typedRules[*admissionv1.ValidatingWebhookConfiguration]{
	outdates:     contentChanged,
	needsVersion: true,
	defaults: func(c *admissionv1.ValidatingWebhookConfiguration) {
		for i := range c.Webhooks {
			h := &c.Webhooks[i]
			defaultWebhookCall(&h.ClientConfig, &h.FailurePolicy, &h.TimeoutSeconds)
			defaultWebhookMatch(h.Rules, &h.MatchPolicy, &h.NamespaceSelector, &h.ObjectSelector)
		}
	},
	validate: func(c, _ *admissionv1.ValidatingWebhookConfiguration) field.ErrorList {
		var p problems
		names := map[string]bool{}
		for i := range c.Webhooks {
			p.webhook(webhooksPath.Index(i), &c.Webhooks[i], names)
		}
		return p.list()
	},
}

var mutatingWebhookRules = typedRules[*admissionv1.MutatingWebhookConfiguration]{
	outdates:     contentChanged,
	needsVersion: true,
	defaults: func(c *admissionv1.MutatingWebhookConfiguration) {
		for i := range c.Webhooks {
			h := &c.Webhooks[i]
			defaultWebhookCall(&h.ClientConfig, &h.FailurePolicy, &h.TimeoutSeconds)
			defaultWebhookMatch(h.Rules, &h.MatchPolicy, &h.NamespaceSelector, &h.ObjectSelector)
			orNew(&h.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
		}
	},
	validate: func(c, _ *admissionv1.MutatingWebhookConfiguration) field.ErrorList {
		var p problems
		names := map[string]bool{}
		for i, h := range c.Webhooks {
			p.webhook(webhooksPath.Index(i), &admissionv1.ValidatingWebhook{
				Name: h.Name, ClientConfig: h.ClientConfig, Rules: h.Rules, FailurePolicy: h.FailurePolicy,
				MatchPolicy: h.MatchPolicy, NamespaceSelector: h.NamespaceSelector, ObjectSelector: h.ObjectSelector,
				SideEffects: h.SideEffects, TimeoutSeconds: h.TimeoutSeconds,
				AdmissionReviewVersions: h.AdmissionReviewVersions, MatchConditions: h.MatchConditions,
			}, names)
			oneOfIfSet(&p, webhooksPath.Index(i), "reinvocationPolicy", h.ReinvocationPolicy,
				admissionv1.IfNeededReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
		}
		return p.list()
	},
}

func defaultWebhookCall(client *admissionv1.WebhookClientConfig, failure **admissionv1.FailurePolicyType, timeout **int32) {
	orNew(failure, admissionv1.Fail)
	orNew(timeout, 10)
	if client.Service != nil {
		orNew(&client.Service.Port, 443)
	}
}

func defaultWebhookMatch(rules []admissionv1.RuleWithOperations, policy **admissionv1.MatchPolicyType, selectors ...**metav1.LabelSelector) {
	orNew(policy, admissionv1.Equivalent)
	for _, selector := range selectors {
		orDefault(selector, &metav1.LabelSelector{})
	}
	for i := range rules {
		orNew(&rules[i].Scope, admissionv1.AllScopes)
	}
}

// webhook checks the fields that both sorts have.
func (p *problems) webhook(path *field.Path, h *admissionv1.ValidatingWebhook, names map[string]bool) {
	p.add(formats.IsFullyQualifiedName(path.Child("name"), h.Name)...)
	p.unique(path.Child("name"), h.Name, names)
	oneOfIfSet(p, path, "failurePolicy", h.FailurePolicy, admissionv1.Fail, admissionv1.Ignore)
	oneOfIfSet(p, path, "matchPolicy", h.MatchPolicy, admissionv1.Equivalent, admissionv1.Exact)
	oneOf(p, path.Child("sideEffects"), ptr.Deref(h.SideEffects, ""), admissionv1.SideEffectClassNone, admissionv1.SideEffectClassNoneOnDryRun)
	inRange(p, path, "timeoutSeconds", h.TimeoutSeconds, 1, 30)
	p.selector(path.Child("namespaceSelector"), h.NamespaceSelector)
	p.selector(path.Child("objectSelector"), h.ObjectSelector)
	for i := range h.Rules {
		p.webhookRule(path.Child("rules").Index(i), &h.Rules[i])
	}
	switch at, client := path.Child("clientConfig"), h.ClientConfig; {
	case (client.URL == nil) == (client.Service == nil):
		p.add(field.Required(at, "exactly one of url or service is required"))
	case client.URL != nil:
		p.format(at.Child("url"), *client.URL, isWebhookURL)
	default:
		to, at := client.Service, at.Child("service")
		p.required(at.Child("name"), to.Name)
		p.required(at.Child("namespace"), to.Namespace)
		p.port(at.Child("port"), *to.Port)
		p.formatIfSet(at, "path", ptr.Deref(to.Path, ""), isWebhookPath)
	}
	at, versions := path.Child("admissionReviewVersions"), map[string]bool{}
	for i, version := range h.AdmissionReviewVersions {
		p.format(at.Index(i), version, formats.IsDNS1035Label)
		p.unique(at.Index(i), version, versions)
	}
	if !versions["v1"] && !versions["v1beta1"] {
		p.add(field.Invalid(at, h.AdmissionReviewVersions, "must include at least one of v1, v1beta1"))
	}
	p.matchConditions(path.Child("matchConditions"), h.MatchConditions)
}

func isWebhookURL(text string) []string {
	u, err := url.Parse(text)
	switch {
	case err != nil:
		return []string{"url must be a valid URL: " + err.Error()}
	case u.Scheme != "https" || u.Host == "" || u.User != nil || u.Fragment != "" || u.RawQuery != "":
		return []string{"desired format: https://host[/path]"}
	}
	return nil
}

func isWebhookPath(path string) (messages []string) {
	if path == "/" {
		return nil
	}
	if path[0] != '/' {
		return []string{"must start with a '/'"}
	}
	for segment := range strings.SplitSeq(strings.TrimSuffix(path[1:], "/"), "/") {
		messages = append(messages, isDNSSubdomain(segment)...)
	}
	return messages
}

func (p *problems) matchConditions(path *field.Path, conditions []admissionv1.MatchCondition) {
	p.atMostItems(path, len(conditions), maxMatchConditions)
	names := map[string]bool{}
	for i, condition := range conditions {
		p.format(path.Index(i).Child("name"), condition.Name, isQualifiedName)
		p.unique(path.Index(i).Child("name"), condition.Name, names)
		if err := admission.CheckCondition(condition); err != nil {
			p.add(field.Invalid(path.Index(i).Child("expression"), condition.Expression, err.Error()))
		}
	}
}

func (p *problems) webhookRule(path *field.Path, rule *admissionv1.RuleWithOperations) {
	listOrWildcard(p, path.Child("operations"), rule.Operations)
	listOrWildcard(p, path.Child("apiGroups"), rule.APIGroups)
	listOrWildcard(p, path.Child("apiVersions"), rule.APIVersions)
	for i, operation := range rule.Operations {
		oneOf(p, path.Child("operations").Index(i), operation,
			admissionv1.OperationAll, admissionv1.Connect, admissionv1.Create, admissionv1.Delete, admissionv1.Update)
	}
	for i, version := range rule.APIVersions {
		p.required(path.Child("apiVersions").Index(i), version)
	}
	oneOfIfSet(p, path, "scope", rule.Scope, admissionv1.AllScopes, admissionv1.ClusterScope, admissionv1.NamespacedScope)
	at, all := path.Child("resources"), rule.Resources
	if len(all) == 0 {
		p.add(field.Required(at, ""))
	}
	if len(all) > 1 && slices.Contains(all, "*/*") {
		p.add(field.Invalid(at, all, "if '*/*' is present, must not specify other resources"))
	}
	lastWhole := ""
	for i, name := range all {
		p.required(at.Index(i), name)
		resource, subresource, isPart := strings.Cut(name, "/")
		if !isPart {
			lastWhole = name
		} else if slices.Contains(all[:i], resource+"/*") || slices.Contains(all[:i], "*/"+subresource) {
			p.add(field.Invalid(at.Index(i), name, "must not be specified after a wildcard that covers it"))
		}
	}
	// Kubernetes overlooks a whole resource that comes before the wildcard.
	if lastWhole != "*" && slices.Contains(all, "*") {
		p.add(field.Invalid(at, all, "if '*' is present, must not specify other resources without subresources"))
	}
}

func listOrWildcard[T ~string](p *problems, path *field.Path, list []T) {
	if len(list) == 0 {
		p.add(field.Required(path, ""))
	}
	if len(list) > 1 && slices.Contains(list, "*") {
		p.add(field.Invalid(path, list, "if '*' is present, must not specify other values"))
	}
}
