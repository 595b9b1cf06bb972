package properties_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/component-helpers/auth/rbac/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/properties"
	"github.com/squall/squall/properties/internal/rights"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/envtest"
	"github.com/squall/squall/sim/manifest"
)

const (
	installManifest = "testdata/install.yaml"

	inCore     = "/api/v1/namespaces/default/"
	inRBAC     = "/apis/rbac.authorization.k8s.io/v1/"
	roles      = inRBAC + "namespaces/default/roles"
	bindings   = inRBAC + "namespaces/default/rolebindings"
	getsMaps   = `"rules": [{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"]}]`
	readsPods  = `"rules": [{"apiGroups": [""], "resources": ["pods", "secrets"], "verbs": ["list", "get"]}]`
	mergePatch = "application/merge-patch+json"
)

func named(name string, fields ...string) string {
	return fmt.Sprintf(`{%s}`, strings.Join(append(fields, `"metadata": {"name": "`+name+`"}`), ", "))
}

func bindingOf(kind, role string) string {
	return named(role, fmt.Sprintf(`"roleRef": {"kind": %q, "name": %q}`, kind, role))
}

// probes are requests under the roles of installManifest, with the codes that they get.
var probes = []struct {
	method, path, body, mediaType string
	code                          int
}{
	{"GET", inCore + "configmaps/none", "", "", 404},
	{"GET", inCore + "configmaps", "", "", 403},
	{"GET", inCore + "configmaps?watch=true", "", "", 403},
	{"DELETE", inCore + "configmaps/none", "", "", 404},
	{"DELETE", inCore + "configmaps", "", "", 403},
	{"PATCH", inCore + "configmaps/none", "{}", mergePatch, 404},
	{"PATCH", inCore + "configmaps/new?fieldManager=m", named("new", `"apiVersion": "v1", "kind": "ConfigMap"`), "application/apply-patch+yaml", 403},
	{"PUT", "/apis/coordination.k8s.io/v1/namespaces/default/leases/new", named("new"), "", 403},
	{"GET", inCore + "secrets/mine", "", "", 404},
	{"GET", inCore + "secrets/other", "", "", 403},
	{"GET", inCore + "secrets?fieldSelector=metadata.name%3Dmine", "", "", 200},
	{"POST", inCore + "secrets", named("mine"), "", 403},
	{"GET", "/apis/apps/v1/namespaces/default/deployments/none/scale", "", "", 404},
	{"PUT", "/apis/apps/v1/namespaces/default/deployments/none/status", "{}", "", 403},
	{"GET", inCore + "pods/none/log", "", "", 403},
	{"POST", inCore + "pods/none/exec?command=true", "", "", 403},
	{"POST", "/apis/events.k8s.io/v1/namespaces/default/events", named("e"), "", 403},
	{"GET", "/api/v1/namespaces/home/pods", "", "", 200},
	{"GET", "/api/v1/pods", "", "", 403},
	{"GET", "/api/v1/namespaces/default", "", "", 403},
	{"GET", "/apis/apps/v1", "", "", 200},
	{"GET", "/metrics", "", "", 403},
	{"POST", roles, named("held", getsMaps), "", 201},
	{"POST", roles, named("more", readsPods), "", 403},
	{"POST", inRBAC + "namespaces/home/roles", named("more", readsPods), "", 201},
	{"PATCH", roles + "/held", "{" + readsPods + "}", mergePatch, 403},
	{"PATCH", inRBAC + "namespaces/home/roles/more", `{"metadata": {"labels": {"a": "b"}}}`, mergePatch, 200},
	{"POST", inRBAC + "clusterroles", named("all", `"aggregationRule": {"clusterRoleSelectors": [{}]}`), "", 403},
	{"POST", bindings, bindingOf("Role", "held"), "", 201},
	{"POST", bindings, bindingOf("Role", "none"), "", 404},
	{"POST", bindings, bindingOf("ClusterRole", "view"), "", 201},
	{"POST", bindings, bindingOf("ClusterRole", "cluster-admin"), "", 403},
	{"POST", inRBAC + "namespaces/home/rolebindings", bindingOf("Role", "more"), "", 403},
}

// probe returns the answer to each of the probes: its code, and the words of a refusal.
func probe(ctx context.Context, config *rest.Config) (answers []string) {
	api := kubernetes.NewForConfigOrDie(config).Discovery().RESTClient()
	for _, p := range probes {
		var code int
		result := api.Verb(p.method).RequestURI(p.path).SetHeader("Content-Type", cmp.Or(p.mediaType, "application/json")).
			Body([]byte(p.body)).Do(ctx).StatusCode(&code)
		answers = append(answers, fmt.Sprint(code, " ", result.Error()))
	}
	return answers
}

func probeInMemory(t *testing.T) (answers []string) {
	script := start(t, properties.Subject{
		RBAC: []string{installManifest}, Disable: []string{"rights-suffice"}, Namespace: "home",
		Start: func(ctx context.Context, config *rest.Config) error {
			answers = probe(ctx, config)
			return nil
		},
	})
	must(t, script.Wait(time.Minute))
	must(t, script.Stop())
	return answers
}

func TestRequestsAreJudgedByTheRulesOfRBAC(t *testing.T) {
	answers := probeInMemory(t)
	for i, p := range probes {
		if !strings.HasPrefix(answers[i], fmt.Sprint(p.code)) {
			t.Errorf("%s %s: got %s, want %d", p.method, p.path, answers[i], p.code)
		}
	}
}

func TestARealServerAuthorizesAlike_Long(t *testing.T) {
	simulated := probeInMemory(t)
	useEnvtest(t)
	server, err := envtest.Start(envtest.Options{})
	must(t, err)
	defer func() { must(t, server.Stop()) }()
	admin, err := client.New(server.Config(), client.Options{})
	must(t, err)
	file, err := document.Read(installManifest)
	must(t, err)
	content, err := manifest.Read(file)
	must(t, err)
	for _, o := range content.Objects {
		must(t, admin.Create(t.Context(), o))
	}

	config := server.Config()
	config.Impersonate.UserName = "system:serviceaccount:home:operator"
	api := kubernetes.NewForConfigOrDie(config).Discovery().RESTClient()
	// The server's authorizer hears of the last binding a moment later.
	for apierrors.IsForbidden(api.Verb(http.MethodGet).RequestURI("/api/v1/namespaces/home/pods").Do(t.Context()).Error()) {
	}
	for i, answer := range probe(t.Context(), config) {
		if answer != simulated[i] {
			t.Errorf("%s %s:\nreal      %s\nsimulated %s", probes[i].method, probes[i].path, answer, simulated[i])
		}
	}

	for name, rules := range rights.BuiltIn() {
		var actual rbacv1.ClusterRole
		must(t, admin.Get(t.Context(), client.ObjectKey{Name: name}, &actual))
		_, missing := validation.Covers(rules, actual.Rules)
		_, surplus := validation.Covers(actual.Rules, rules)
		if len(missing)+len(surplus) > 0 {
			t.Errorf("%s lacks %v, and has too much: %v", name, missing, surplus)
		}
	}
}
