package memory

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/kind"
)

var podTemplateRules = typedRules[*corev1.PodTemplate]{
	outdates: contentChanged,
	defaults: func(t *corev1.PodTemplate) { defaultPodSpec(&t.Template.Spec) },
	admit:    dropGatedOfTemplate[*corev1.PodTemplate],
	validate: func(t, _ *corev1.PodTemplate) field.ErrorList {
		var p problems
		p.podTemplate(field.NewPath("template"), &t.Template)
		return p.list()
	},
}

// defaultStoredKind has the defaults of the kinds that install manifests hold, and that nothing here acts on.
func defaultStoredKind(o kind.Object) {
	switch o := o.(type) {
	case *networkingv1.NetworkPolicy:
		defaultNetworkPolicy(&o.Spec)
	case *networkingv1.IngressClass:
		if o.Spec.Parameters != nil {
			orNew(&o.Spec.Parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
		}
	case *storagev1.CSIDriver:
		defaultDriver(&o.Spec)
	case *nodev1.RuntimeClass:
		if o.Overhead != nil {
			roundUp(o.Overhead.PodFixed)
		}
	case *autoscalingv2.HorizontalPodAutoscaler:
		defaultAutoscaler(&o.Spec)
	case *corev1.ReplicationController:
		defaultReplicationController(o)
	case *admissionv1.ValidatingAdmissionPolicy:
		orNew(&o.Spec.FailurePolicy, admissionv1.Fail)
		defaultMatch(o.Spec.MatchConstraints)
	case *admissionv1.ValidatingAdmissionPolicyBinding:
		defaultMatch(o.Spec.MatchResources)
	}
}

func defaultNetworkPolicy(spec *networkingv1.NetworkPolicySpec) {
	defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			orNew(&ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range spec.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultPorts(rule.Ports)
	}
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
}

func defaultDriver(spec *storagev1.CSIDriverSpec) {
	orNew(&spec.AttachRequired, true)
	orNew(&spec.PodInfoOnMount, false)
	orNew(&spec.StorageCapacity, false)
	orNew(&spec.RequiresRepublish, false)
	orNew(&spec.SELinuxMount, false)
	orNew(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
	if len(spec.VolumeLifecycleModes) == 0 {
		spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
	}
}

func defaultAutoscaler(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	orNew(&spec.MinReplicas, 1)
	if len(spec.Metrics) == 0 {
		target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))}
		spec.Metrics = []autoscalingv2.MetricSpec{{
			Type:     autoscalingv2.ResourceMetricSourceType,
			Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target},
		}}
	}
	if spec.Behavior == nil {
		return
	}
	complete := func(rules **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
		orDefault(rules, &autoscalingv2.HPAScalingRules{})
		orNew(&(*rules).SelectPolicy, autoscalingv2.MaxChangePolicySelect)
		if len((*rules).Policies) == 0 {
			(*rules).Policies = policies
		}
	}
	all := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	complete(&spec.Behavior.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, all)
	complete(&spec.Behavior.ScaleDown, all)
	orNew(&spec.Behavior.ScaleUp.StabilizationWindowSeconds, 0)
}

func defaultReplicationController(c *corev1.ReplicationController) {
	orNew(&c.Spec.Replicas, 1)
	if c.Spec.Template == nil {
		return
	}
	defaultPodSpec(&c.Spec.Template.Spec)
	if len(c.Spec.Selector) == 0 {
		c.Spec.Selector = c.Spec.Template.Labels
	}
	if len(c.Labels) == 0 {
		c.Labels = c.Spec.Template.Labels
	}
}

func defaultMatch(match *admissionv1.MatchResources) {
	if match == nil {
		return
	}
	defaultWebhookMatch(nil, &match.MatchPolicy, &match.NamespaceSelector, &match.ObjectSelector)
	for _, rules := range [...][]admissionv1.NamedRuleWithOperations{match.ResourceRules, match.ExcludeResourceRules} {
		for i := range rules {
			orNew(&rules[i].Scope, admissionv1.AllScopes)
		}
	}
}
