package door

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/version"

	"github.com/squall/squall/sim/internal/crd"
)

// release is the Kubernetes release that the simulated cluster is held to.
var release = version.Info{Major: "1", Minor: "34", GitVersion: "v1.34.0+squall"}

// Discover answers a request for what the server is and serves, and reports whether it was one. It
// may be called from any goroutine: clients hold locks while they ask, so they must not be kept waiting.
func (d *Door) Discover(x *Exchange) bool {
	served, path := d.served.Load(), strings.TrimSuffix(x.url.Path, "/")
	groupVersion, rest, versioned := cutVersion(path)
	switch group, isGroup := strings.CutPrefix(path, "/apis/"); {
	case x.method != http.MethodGet || len(rest) > 0:
		return false
	case path == "/healthz" || path == "/livez" || path == "/readyz":
		x.Send(http.StatusOK, "text/plain", []byte("ok"))
	case path == "/version":
		sendJSON(x, true, release)
	case path == "/api":
		sendJSON(x, true, metav1.APIVersions{TypeMeta: metav1.TypeMeta{Kind: "APIVersions"}, Versions: []string{"v1"}})
	case path == "/apis":
		sendJSON(x, true, metav1.APIGroupList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroupList"}, Groups: served.groups()})
	case versioned:
		list := metav1.APIResourceList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "APIResourceList"}, GroupVersion: groupVersion.String()}
		for _, r := range served.resources {
			if r.version == groupVersion {
				list.APIResources = append(list.APIResources, r.describe()...)
			}
		}
		sendJSON(x, len(list.APIResources) > 0, list)
	case isGroup:
		groups := append(slices.DeleteFunc(served.groups(), func(g metav1.APIGroup) bool { return g.Name != group }), metav1.APIGroup{})
		groups[0].TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "APIGroup"}
		sendJSON(x, len(groups) > 1, groups[0])
	default:
		return false
	}
	x.End(nil)
	return true
}

func sendJSON[T any](x *Exchange, found bool, document T) {
	if !found {
		x.refuse(crd.NotServed())
		return
	}
	data, _ := json.Marshal(document) // These types always encode.
	x.Send(http.StatusOK, runtime.ContentTypeJSON, data)
}

func (c *catalogue) groups() (groups []metav1.APIGroup) {
	for _, r := range c.resources {
		if r.version.Group == "" {
			continue
		}
		i := slices.IndexFunc(groups, func(g metav1.APIGroup) bool { return g.Name == r.version.Group })
		if i < 0 {
			i, groups = len(groups), append(groups, metav1.APIGroup{Name: r.version.Group})
		}
		g, v := &groups[i], metav1.GroupVersionForDiscovery{GroupVersion: r.version.String(), Version: r.version.Version}
		if !slices.Contains(g.Versions, v) {
			g.Versions = append(g.Versions, v)
			slices.SortFunc(g.Versions, func(a, b metav1.GroupVersionForDiscovery) int {
				return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
			})
			g.PreferredVersion = g.Versions[0]
		}
	}
	return groups
}
