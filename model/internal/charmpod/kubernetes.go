package charmpod

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
)

// watchSeconds is how long a watch lasts. Its events reach the charm together, when it ends.
const watchSeconds = "10"

const noSuchResource = "it asks Kubernetes for %s, which the simulated cluster does not have"

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

func (s *session) askKubernetes(r *http.Request) []byte {
	info, err := requests.NewRequestInfo(r)
	if err != nil {
		return respond(r, http.StatusBadRequest, http.Header{}, nil)
	}
	resource := schema.GroupResource{Group: info.APIGroup, Resource: info.Resource}
	if info.IsResourceRequest && !s.app.Trust && !slices.ContainsFunc(s.site.untrusted, func(rule rbacv1.PolicyRule) bool { return allows(rule, info) }) {
		s.gap("it may not %s %s, since it is not trusted: deploy it with --trust", info.Verb, resource)
		refusal := apierrors.NewForbidden(resource, info.Name, errors.New("the application is not trusted")).Status()
		refusal.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		body, _ := json.Marshal(refusal) // A status always encodes.
		return respond(r, http.StatusForbidden, http.Header{"Content-Type": {"application/json"}}, body)
	}
	if info.Verb == "watch" {
		query := r.URL.Query()
		query.Set("timeoutSeconds", watchSeconds)
		r.URL.RawQuery = query.Encode()
	}
	version := s.site.world.VersionBefore(0)
	response, err := s.site.cluster.Serve(s.actor, r)
	s.changed = s.changed || (r.Method != http.MethodGet && s.site.world.VersionBefore(0) != version)
	if err != nil {
		s.struck = RequestFailed
		return nil
	}
	body, _ := io.ReadAll(response.Body) // It has ended, one way or another.
	var refusal metav1.Status
	switch code := response.StatusCode; {
	case code == http.StatusNotImplemented:
		s.gap(noSuchResource, resource)
	case code == http.StatusNotFound && json.Unmarshal(body, &refusal) == nil && (refusal.Details == nil || refusal.Details.Name == ""):
		s.undefined = resource.String()
	case code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusForbidden:
		s.struck = RequestFailed
	}
	return respond(r, response.StatusCode, response.Header, body)
}

func allows(rule rbacv1.PolicyRule, info *request.RequestInfo) bool {
	return slices.Contains(rule.APIGroups, info.APIGroup) &&
		slices.Contains(rule.Resources, path.Join(info.Resource, info.Subresource)) && slices.Contains(rule.Verbs, info.Verb)
}
