package rights

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

var requests = request.RequestInfoFactory{APIPrefixes: sets.NewString("api", "apis"), GrouplessAPIPrefixes: sets.NewString("api")}

// Denial is a 403 in the real server's words, with what a report says of it.
type Denial struct {
	*apierrors.StatusError
	// Right names what is missing, such as "create secrets". Request is the same with its object and its namespace.
	Right, Request string
	// Advice says what to add, and where.
	Advice string
	// FallsBack says that this is a WebSocket's upgrade, and that client-go's second try, with SPDY, is allowed.
	FallsBack bool
}

// Authorize decides on a request by its method and its address, before the server looks at anything else.
func (p *Policy) Authorize(w *sim.World, r *http.Request, body []byte) error {
	info, err := requests.NewRequestInfo(r)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	a := access{verb: info.Verb, path: info.Path}
	if info.IsResourceRequest {
		a = access{
			verb: info.Verb, group: info.APIGroup, resource: info.Resource, subresource: info.Subresource,
			namespace: info.Namespace, name: info.Name,
		}
	}
	if allow(p.granted, a) || (a.isOfElection(body) && p.mayElect(a)) {
		return nil
	}
	return p.check(w, a)
}

func (a access) isOfElection(body []byte) bool {
	isLease := a.group == kind.Lease.Group && a.resource == kind.Lease.Resource
	return isLease || (a.resource == kind.Event.Resource && bytes.Contains(body, []byte("LeaderElection")))
}

// mayElect judges an election as if it were held where the controller is installed: outside a pod, a test has to
// name some namespace for it. A lone role says nothing of elections, whose rights are kept in another.
func (p *Policy) mayElect(a access) bool {
	a.namespace = p.account.namespace
	return p.partial || allow(p.granted, a)
}

// AuthorizeWrite makes the checks that depend on what is stored, and on what is sent.
func (p *Policy) AuthorizeWrite(w *sim.World, r sim.Request) error {
	creation := access{verb: "create", group: r.Kind.Group, resource: r.Kind.Resource, namespace: r.Key().Namespace, name: r.Name}
	mayCreate := r.Verb != sim.VerbCreate && r.Verb != sim.VerbDelete && r.Subresource == "" && w.Objects().Get(r.Key()) == nil
	if mayCreate && !allow(p.granted, creation) && p.try(w, r).Created {
		if err := p.check(w, creation); err != nil {
			return err
		}
	}
	if r.Kind.Group != rbacv1.GroupName || r.Verb == sim.VerbDelete {
		return nil
	}
	return p.checkEscalation(w, r)
}

// try returns what a write would come to. That is nothing if it would be refused, as it then is when it is made.
func (p *Policy) try(w *sim.World, r sim.Request) sim.Response {
	r.DryRun, r.SkipWebhooks = true, true
	if r.Object != nil {
		r.Object = r.Object.DeepCopyObject().(kind.Object)
	}
	response, err := w.Do(sim.Identity{Name: p.account.name, Role: sim.Subject}, r)
	if err != nil {
		return sim.Response{}
	}
	return response
}

var escaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// check also counts the roles and bindings that the cluster holds.
func (p *Policy) check(w *sim.World, a access) error {
	grants := p.files.with(w.Objects()).grantsTo(p.account)
	if allow(grants, a) {
		return nil
	}
	resource := schema.GroupResource{Group: a.group, Resource: a.resource}
	d := &Denial{Right: a.verb + " " + a.path, Request: a.verb + " " + a.path, Advice: p.advise(a.namespace, p.needs(a))}
	message := fmt.Sprintf("User %q cannot %s path %q", p.account.user(), a.verb, a.path)
	if a.path == "" {
		d.Right = strings.TrimSuffix(a.verb+" "+resource.String()+"/"+a.subresource, "/")
		d.Request = strings.TrimSpace(d.Right+" "+a.name) + scope(a.namespace)
		message = fmt.Sprintf("User %q cannot %s resource %q in API group %q%s",
			p.account.user(), a.verb, a.fullResource(), a.group, scope(a.namespace))
	}
	message = escaper.Replace(message)
	if missing := missingRoles(grants, a.namespace); missing != nil {
		message += ": RBAC: " + missing.Error()
		d.Advice += ". Or give the Subject's RBAC the role that is bound: " + missing.Error()
	}
	d.StatusError = apierrors.NewForbidden(resource, a.name, errors.New(message))
	if a.verb == "get" && a.resource == kind.Pod.Resource && slices.Contains([]string{"exec", "attach", "portforward"}, a.subresource) {
		a.verb = "create"
		d.FallsBack = allow(grants, a)
	}
	return d
}

func scope(namespace string) string {
	if namespace == "" {
		return " at the cluster scope"
	}
	return fmt.Sprintf(" in the namespace %q", namespace)
}

// missingRoles returns an error for each binding of a role that does not exist, or nil.
func missingRoles(grants []grant, namespace string) error {
	var errs []error
	for _, g := range grants {
		if g.role.ClusterRole == nil && g.holdsIn(namespace) {
			errs = append(errs, apierrors.NewNotFound(rbacv1.Resource(strings.ToLower(g.by.RoleRef.Kind)), g.by.RoleRef.Name))
		}
	}
	return utilerrors.NewAggregate(errs)
}

// needs returns the rule that a request lacks. An informer both lists and watches, and a recorder patches an Event
// that repeats.
func (p *Policy) needs(a access) []rbacv1.PolicyRule {
	if a.path != "" {
		return []rbacv1.PolicyRule{{Verbs: []string{a.verb}, NonResourceURLs: []string{a.path}}}
	}
	missing := rule(a.verb, a.group, a.fullResource())
	if a.verb == "watch" {
		missing.Verbs = []string{"list", "watch"}
	} else if a.verb == "create" && a.resource == kind.Event.Resource {
		missing.Verbs = []string{"create", "patch"}
	}
	missing.Verbs = slices.DeleteFunc(missing.Verbs, func(verb string) bool {
		a.verb = verb
		return allow(p.granted, a)
	})
	return []rbacv1.PolicyRule{missing}
}
