package rights

import (
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The rules here are those of Kubernetes 1.34. A test compares them with a real server's.

const (
	reading = "get list watch"
	writing = "create delete deletecollection patch update"

	workloads = "daemonsets deployments deployments/scale replicasets replicasets/scale "
	statuses  = "daemonsets/status deployments/status replicasets/status "
	podAccess = "pods/attach pods/exec pods/portforward pods/proxy services/proxy secrets "
	basics    = "configmaps events persistentvolumeclaims pods replicationcontrollers replicationcontrollers/scale " +
		"serviceaccounts services "
)

func rule(verbs, group, resources string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: strings.Fields(verbs), APIGroups: []string{group}, Resources: strings.Fields(resources)}
}

// everyone holds what any ServiceAccount may do.
var everyone = &rbacv1.ClusterRole{Rules: []rbacv1.PolicyRule{
	rule("create", "authorization.k8s.io", "selfsubjectaccessreviews selfsubjectrulesreviews"),
	rule("create", "authentication.k8s.io", "selfsubjectreviews"),
	{Verbs: []string{"get"}, NonResourceURLs: strings.Fields("/api /api/* /apis /apis/* /healthz /livez /readyz " +
		"/openapi /openapi/* /version /version/ /.well-known/openid-configuration /.well-known/openid-configuration/ " +
		"/openid/v1/jwks /openid/v1/jwks/")},
}}

var everything = []rbacv1.PolicyRule{rule("*", "*", "*"), {Verbs: []string{"*"}, NonResourceURLs: []string{"*"}}}

var viewRules = []rbacv1.PolicyRule{
	rule(reading, "", basics+"bindings endpoints limitranges namespaces namespaces/status persistentvolumeclaims/status "+
		"pods/log pods/status replicationcontrollers/status resourcequotas resourcequotas/status services/status"),
	rule(reading, "apps", workloads+statuses+"controllerrevisions statefulsets statefulsets/scale statefulsets/status"),
	rule(reading, "autoscaling", "horizontalpodautoscalers horizontalpodautoscalers/status"),
	rule(reading, "batch", "cronjobs cronjobs/status jobs jobs/status"),
	rule(reading, "discovery.k8s.io", "endpointslices"),
	rule(reading, "extensions", workloads+statuses+"ingresses ingresses/status networkpolicies replicationcontrollers/scale"),
	rule(reading, "networking.k8s.io", "ingresses ingresses/status networkpolicies"),
	rule(reading, "policy", "poddisruptionbudgets poddisruptionbudgets/status"),
	rule(reading, "resource.k8s.io", "resourceclaims resourceclaims/status resourceclaimtemplates"),
}

var editRules = []rbacv1.PolicyRule{
	rule(reading, "", podAccess),
	rule(writing, "", podAccess+basics),
	rule("create", "", "pods/eviction serviceaccounts/token"),
	rule("impersonate", "", "serviceaccounts"),
	rule(writing, "apps", workloads+"deployments/rollback statefulsets statefulsets/scale"),
	rule(writing, "autoscaling", "horizontalpodautoscalers"),
	rule(writing, "batch", "cronjobs jobs"),
	rule(reading+" "+writing, "coordination.k8s.io", "leases"),
	rule(writing, "extensions", workloads+"deployments/rollback ingresses networkpolicies replicationcontrollers/scale"),
	rule(writing, "networking.k8s.io", "ingresses networkpolicies"),
	rule(writing, "policy", "poddisruptionbudgets"),
	rule(writing, "resource.k8s.io", "resourceclaims resourceclaimtemplates"),
}

// builtInRoles returns those of a new cluster's roles that are meant for others to bind.
func builtInRoles() []role {
	aggregatedTo := func(name string) map[string]string {
		return map[string]string{rbacv1.GroupName + "/aggregate-to-" + name: "true"}
	}
	plain := func(name string, labels map[string]string, rules ...rbacv1.PolicyRule) role {
		meta := metav1.ObjectMeta{Name: name, Labels: labels}
		return role{ClusterRole: &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, kind: clusterRoleKind}
	}
	aggregated := func(name string, labels map[string]string) role {
		r := plain(name, labels)
		r.AggregationRule = &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: aggregatedTo(name)}}}
		return r
	}
	reader := plain("extension-apiserver-authentication-reader", nil, rule(reading, "", "configmaps"))
	reader.kind, reader.Namespace = roleKind, metav1.NamespaceSystem
	reader.Rules[0].ResourceNames = []string{"extension-apiserver-authentication"}
	return []role{
		plain("cluster-admin", nil, everything...),
		aggregated("admin", nil), aggregated("edit", aggregatedTo("admin")), aggregated("view", aggregatedTo("edit")),
		plain("system:aggregate-to-view", aggregatedTo("view"), viewRules...),
		plain("system:aggregate-to-edit", aggregatedTo("edit"), editRules...),
		plain("system:aggregate-to-admin", aggregatedTo("admin"),
			rule("create", "authorization.k8s.io", "localsubjectaccessreviews"),
			rule(reading+" "+writing, rbacv1.GroupName, "roles rolebindings")),
		plain("system:auth-delegator", nil,
			rule("create", "authentication.k8s.io", "tokenreviews"), rule("create", "authorization.k8s.io", "subjectaccessreviews")),
		reader,
	}
}

// BuiltIn returns the rules of each built-in ClusterRole that has rules of its own.
func BuiltIn() map[string][]rbacv1.PolicyRule {
	rules := map[string][]rbacv1.PolicyRule{}
	for _, r := range builtInRoles() {
		if r.kind == clusterRoleKind && r.AggregationRule == nil {
			rules[r.Name] = r.Rules
		}
	}
	return rules
}
