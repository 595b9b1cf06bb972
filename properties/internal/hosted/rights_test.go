package hosted

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/squall/squall/properties/internal/rights"
	"github.com/squall/squall/sim"
)

func TestRBACFilesAreReadAsTheyWouldBeInstalled(t *testing.T) {
	const (
		rbac    = "---\napiVersion: rbac.authorization.k8s.io/v1\n"
		pods    = "rules: [{apiGroups: [''], resources: [pods], verbs: [watch]}]\n"
		allowed = "<nil>"
	)
	role := func(kind, metadata, rest string) string {
		return rbac + "kind: " + kind + "\nmetadata: {" + metadata + "}\n" + rest
	}
	binding := func(role, account string) string {
		return rbac + "kind: ClusterRoleBinding\nmetadata: {name: b}\nroleRef: {kind: ClusterRole, name: " + role + "}\n" +
			"subjects: [{kind: ServiceAccount, namespace: ops, name: " + account + "}]\n"
	}
	reader := role("ClusterRole", "name: reader, labels: {part: of}", pods)
	whole := role("ClusterRole", "name: whole", "aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: of}}]}\n")
	for name, c := range map[string]struct{ file, kustomization, account, want string }{
		"aggregation":             {file: reader + whole + binding("whole", "a"), want: allowed},
		"a built-in role":         {file: binding("admin", "a"), want: allowed},
		"an unbound role":         {file: reader + binding("system:auth-delegator", "a"), want: `User "system:serviceaccount:ops:a" cannot watch`},
		"a missing role":          {file: binding("gone", "a"), want: `RBAC: clusterrole.rbac.authorization.k8s.io "gone" not found`},
		"a viewer is not lone":    {file: role("ClusterRole", "name: pod-viewer-role", pods) + role("Role", "name: r", ""), want: "cannot watch"},
		"a Role goes along":       {file: role("Role", "name: r, namespace: system", pods), want: allowed},
		"the account that suits":  {file: reader + binding("reader", "b") + binding("system:auth-delegator", "a"), want: allowed},
		"two accounts that suit":  {file: reader + binding("reader", "a") + binding("reader", "b"), want: "set the Subject's ServiceAccount"},
		"the account that is set": {file: reader + binding("reader", "a") + binding("gone", "b"), account: "b", want: "ops:b\" cannot"},
		"a misspelt account":      {file: binding("view", "manager"), account: "manger", want: `did you mean "manager"?`},
		"a rule with no verbs":    {file: role("Role", "name: r", "rules:\n- {apiGroups: [''], resources: [pods]}"), want: "rbac.yaml:6"},
		"a misspelt field":        {file: role("Role", "name: r", "rule: []"), want: "rbac.yaml:5"},
		"no roles":                {file: "a: b", want: "it holds no Role"},
		"a prefix":                {file: reader + binding("reader", "a"), kustomization: "{namePrefix: x-, resources: [rbac.yaml]}", want: allowed},
		"a circle":                {file: reader, kustomization: "resources: [.]", want: "among its own resources"},
		"a patch":                 {file: reader, kustomization: "{resources: [rbac.yaml], patches: [{}]}", want: "patches are not applied"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for file, text := range map[string]string{"rbac.yaml": c.file, "kustomization.yaml": c.kustomization} {
				if text != "" && os.WriteFile(file, []byte(text), 0o600) != nil {
					t.Fatal("cannot write", file)
				}
			}
			controller := rights.Controller{Account: c.account, Namespace: "default", Watches: []schema.GroupResource{{Resource: "pods"}}}
			policy, err := rights.Read([]string{"."}, controller)
			got := allowed
			if err == nil {
				got += strings.Join(policy.Warnings, "\n")
				watch := httptest.NewRequest(http.MethodGet, "/api/v1/namespaces/default/pods?watch=true", nil)
				err = policy.Authorize(sim.New(sim.Options{}), watch, nil)
			}
			if err != nil {
				got = err.Error()
			}
			if !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
