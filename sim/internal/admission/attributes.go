package admission

import (
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// Attributes returns the write as Kubernetes' admission libraries take it, less the user.
func (w Write) Attributes() admission.Attributes { return w.attributesOf(nil) }

func (w Write) attributesOf(who user.Info) admission.Attributes {
	namespace := w.Namespace
	if w.Kind == kind.Namespace {
		namespace = w.Name
	}
	return admission.NewAttributesRecord(w.New, w.Old, w.bodyKind(w.Version), namespace, w.Name,
		w.Kind.GroupResource().WithVersion(w.Version), w.Subresource, admission.Operation(w.Operation), nil, w.DryRun, who)
}

// bodyKind is the kind of what is sent, which some subresources have of their own.
func (w Write) bodyKind(version string) schema.GroupVersionKind {
	switch w.Subresource {
	case "scale":
		return schema.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
	case "eviction":
		return schema.GroupVersionKind{Group: "policy", Version: "v1", Kind: "Eviction"}
	case "binding":
		return schema.GroupVersionKind{Version: "v1", Kind: "Binding"}
	}
	return w.Kind.GroupKind().WithVersion(version)
}

// User gives the cluster's own parts the names that webhooks exempt them by. Everyone else is an administrator.
func User(w *sim.World, r sim.Request) authenticationv1.UserInfo {
	const accounts = "system:serviceaccounts"
	named := func(name string, groups ...string) authenticationv1.UserInfo {
		return authenticationv1.UserInfo{Username: name, Groups: append(groups, user.AllAuthenticated)}
	}
	caller := w.Caller()
	node, isKubelet := strings.CutPrefix(caller.Name, "kubelet/")
	if pod := sim.Lookup[*corev1.Pod](w.Objects(), r.Namespace, node); isKubelet && pod != nil {
		node = pod.Spec.NodeName // A kubelet's worker is named after its pod.
	}
	switch {
	case caller.Role != sim.Cluster || caller.Name == "installer":
		return named(r.Manager, user.SystemPrivilegedGroup)
	case isKubelet:
		return named("system:node:"+node, user.NodesGroup)
	case strings.HasSuffix(caller.Name, "scheduler"):
		return named(user.KubeScheduler)
	}
	const system = metav1.NamespaceSystem
	return named("system:serviceaccount:"+system+":"+caller.Name, accounts, accounts+":"+system)
}
