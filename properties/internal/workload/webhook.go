package workload

import (
	"slices"
	"strconv"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// WebhookFailure is in the server's error for a webhook that could not be reached.
const WebhookFailure = "failed calling webhook"

// Webhook is a webhook that refuses requests while its Service is down.
type Webhook struct {
	Name    string
	Service sim.Key
	rules   []registrationv1.RuleWithOperations
}

// FailClosed returns those webhooks of a configuration. Any other object has none.
func FailClosed(o kind.Object) (hooks []Webhook) {
	add := func(name string, at registrationv1.WebhookClientConfig, policy *registrationv1.FailurePolicyType, rules []registrationv1.RuleWithOperations) {
		if at.Service != nil && (policy == nil || *policy == registrationv1.Fail) {
			hooks = append(hooks, Webhook{name, sim.Key{Kind: kind.Service, Namespace: at.Service.Namespace, Name: at.Service.Name}, rules})
		}
	}
	switch o := o.(type) {
	case *registrationv1.MutatingWebhookConfiguration:
		for _, w := range o.Webhooks {
			add(w.Name, w.ClientConfig, w.FailurePolicy, w.Rules)
		}
	case *registrationv1.ValidatingWebhookConfiguration:
		for _, w := range o.Webhooks {
			add(w.Name, w.ClientConfig, w.FailurePolicy, w.Rules)
		}
	}
	return hooks
}

// mayCause reports whether a trouble names the webhook, or names no cause and may be of an object that it guards.
func (w Webhook) mayCause(t *Trouble, o kind.Object) bool {
	if strings.Contains(t.Cause, WebhookFailure) {
		return strings.Contains(t.Cause, strconv.Quote(w.Name))
	}
	holdsAnyKind := kind.Of(o) == kind.Namespace || kind.Of(o) == kind.Definition
	return t.vague && slices.ContainsFunc(w.rules, func(rule registrationv1.RuleWithOperations) bool {
		return holdsAnyKind || slices.ContainsFunc(rule.APIGroups, func(group string) bool {
			return slices.Contains([]string{"*", "", "apps", "batch", "policy", kind.Of(o).Group}, group)
		})
	})
}

// behindWebhooks returns the trouble of an object, or else that of the webhook which is its cause.
func (s Survey) behindWebhooks(t *Trouble, o kind.Object) *Trouble {
	if t.Origin == Step || s.withinWebhook {
		return t
	}
	for _, configuration := range slices.Concat(s.objects.List(kind.MutatingWebhooks), s.objects.List(kind.ValidatingWebhooks)) {
		for _, hook := range FailClosed(configuration) {
			if !hook.mayCause(t, o) {
				continue
			}
			switch down := s.ofWebhook(hook); {
			case down == nil:
			case t.Origin == Manifest && s.goesWithItsWebhook(o, hook):
				cause := "the webhook " + hook.Name + " guards the namespace that it was served from"
				return &Trouble{Origin: Manifest, Cause: t.Cause + "; " + cause, Involves: []kind.Object{configuration}}
			case down.Origin != Manifest:
				return down
			case t.vague:
				t.Cause, t.vague = t.Cause+"; "+down.Cause, false
				fallthrough
			default:
				t.Involves = append(t.Involves, configuration)
			}
		}
	}
	return t
}

// goesWithItsWebhook reports whether an object is being deleted with the namespace of a webhook's Service.
func (s Survey) goesWithItsWebhook(o kind.Object, hook Webhook) bool {
	home := sim.Key{Kind: kind.Namespace, Name: hook.Service.Namespace}
	return kind.Terminating(o) && s.deleted[home] && (sim.KeyOf(o) == home || o.GetNamespace() == home.Name)
}

// ofWebhook returns why a webhook is down, or nil if it has a ready pod.
func (s Survey) ofWebhook(hook Webhook) *Trouble {
	service, _ := s.objects.Get(hook.Service).(*corev1.Service)
	switch {
	case service == nil && (s.deleted[hook.Service] || s.later[hook.Service]):
		return trouble(Step, "a step deleted a webhook's Service, or has yet to apply it")
	case service == nil:
		return trouble(Manifest, "the webhook %s has no %s", hook.Name, hook.Service)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil
	case len(service.Spec.Selector) == 0:
		return trouble(Unmodelled, "the endpoints of the webhook %s are for a program to fill in", hook.Name)
	}
	selector := labels.SelectorFromSet(service.Spec.Selector)
	pods := s.podsMatching(service.Namespace, selector)
	if slices.ContainsFunc(pods, kind.PodReady) {
		return nil
	}
	s.withinWebhook = true
	var worst *Trouble
	for _, o := range s.workloadsMatching(service.Namespace, selector) {
		if t := s.NotReady(o); t != nil && (worst == nil || t.Origin < worst.Origin) {
			worst = t
		}
	}
	switch {
	case worst == nil && (s.thinnedOut(service.Namespace, selector) || s.awaitsWorkload(service.Namespace)):
		return trouble(Step, "a step deleted or scaled down a webhook's pods, or has yet to apply them")
	case worst != nil && worst.Origin != Manifest:
		return &Trouble{Origin: worst.Origin, Cause: worst.Cause}
	}
	return trouble(Manifest, "the webhook %s has no ready pod", hook.Name)
}

func (s Survey) awaitsWorkload(namespace string) bool {
	for key := range s.later {
		if key.Namespace == namespace && PodSpec(key.Kind.New()) != nil {
			return true
		}
	}
	return false
}

func (s Survey) podsMatching(namespace string, selector labels.Selector) []*corev1.Pod {
	return slices.DeleteFunc(sim.Only[*corev1.Pod](s.objects.List(kind.Pod)), func(pod *corev1.Pod) bool {
		return pod.Namespace != namespace || !selector.Matches(labels.Set(pod.Labels))
	})
}

func (s Survey) workloadsMatching(namespace string, selector labels.Selector) []kind.Object {
	return slices.DeleteFunc(s.Workloads(), func(o kind.Object) bool {
		return o.GetNamespace() != namespace || !selector.Matches(podLabels(o))
	})
}
