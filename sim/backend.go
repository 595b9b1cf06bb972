package sim

import (
	"fmt"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/kind"
)

// Backend is an API server. Objects that it returns are shared and must not be changed; objects given
// to it become its own. Its errors are those of k8s.io/apimachinery/pkg/api/errors.
type Backend interface {
	// Do serves one request. Watches have seen its changes by the time it returns.
	Do(Request) (Response, error)
	// Watch calls deliver with each change that matches, after the request's resource version. With
	// no version it first delivers the present objects as added. With no kind it watches every kind.
	Watch(r Request, deliver func(Change)) (stop func(), err error)
}

// RealBackend is a [Backend] that stands for a server outside the world.
type RealBackend interface {
	Backend
	// RunsControllers reports whether the server comes with Kubernetes' own controllers and scheduler.
	RunsControllers() bool
	// Release gives the server back, for another world to use.
	Release()
}

// NotImplemented returns the error for a part of the Kubernetes API that is not simulated.
func NotImplemented(what string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotImplemented,
		Message: "the simulated cluster does not implement " + what,
	}}
}

// Verb is what a request asks for.
type Verb string

// The verbs.
const (
	VerbGet    Verb = "get"
	VerbList   Verb = "list"
	VerbWatch  Verb = "watch"
	VerbCreate Verb = "create"
	VerbUpdate Verb = "update"
	VerbPatch  Verb = "patch"
	VerbDelete Verb = "delete"
)

// Writes reports whether the verb can change the cluster.
func (v Verb) Writes() bool { return v != VerbGet && v != VerbList && v != VerbWatch }

// Request is one call of the Kubernetes API.
type Request struct {
	Verb        Verb
	Kind        *kind.Kind
	Namespace   string
	Name        string
	Subresource string
	// APIVersion is the version of a custom kind to work in. Empty means that of Object, or else the stored one.
	APIVersion string

	// Object is the body of a create or an update.
	Object    kind.Object
	PatchType types.PatchType
	Patch     []byte
	Delete    metav1.DeleteOptions
	DryRun    bool
	// Manager is the field manager. It defaults to the caller's name, except for an apply, which Force lets take fields from others.
	Manager string
	Force   bool
	// Strict refuses unknown fields, which are otherwise dropped.
	Strict bool
	// SkipWebhooks is for the simulation's own writes. A real server does not honour it.
	SkipWebhooks bool

	// Labels and Fields narrow a list or a watch. Nil selects everything.
	Labels labels.Selector
	Fields fields.Selector
	// ResourceVersion is the oldest state that a read accepts, or the point after which a watch starts.
	ResourceVersion string

	// Routine marks a write that only repeats a lasting failure, so that the world can settle despite it.
	Routine bool
}

// Write returns a request that sends an object.
func Write(verb Verb, o kind.Object) Request {
	return Request{Verb: verb, Kind: kind.Of(o), Namespace: o.GetNamespace(), Name: o.GetName(), Object: o}
}

// Deletion returns a request that deletes this very object, and no later one of the same name.
func Deletion(o kind.Object) Request {
	return Request{
		Verb: VerbDelete, Kind: kind.Of(o), Namespace: o.GetNamespace(), Name: o.GetName(),
		Delete: metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(o.GetUID()))},
	}
}

// Key returns the key of the object that the request names.
func (r Request) Key() Key {
	if !r.Kind.Namespaced {
		return Key{Kind: r.Kind, Name: r.Name}
	}
	return Key{Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
}

// CheckPatchType refuses a type of patch that the request's kind does not take.
func (r Request) CheckPatchType() error {
	// A strategic merge needs a Go type to say how each list merges.
	if t := r.PatchType; t == types.ApplyPatchType || t == types.MergePatchType || t == types.JSONPatchType || (t == types.StrategicMergePatchType && !r.Kind.IsCustom()) {
		return nil
	}
	return apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, "patch", r.Kind.GroupResource(), r.Name, "", 0, false)
}

func (r Request) String() string {
	text := string(r.Verb) + " " + r.Kind.Resource
	if r.Name != "" {
		text += "/" + r.Name
	}
	if r.Subresource != "" {
		text += " " + r.Subresource
	}
	return text
}

// Response is the answer to a request.
type Response struct {
	Object kind.Object
	// Created says that the request made the object, which an update or an apply can too.
	Created bool
	// Items and ResourceVersion answer a list.
	Items           []kind.Object
	ResourceVersion string
}

// Op is what a change did to an object.
type Op string

// The operations.
const (
	Added    Op = "added"
	Modified Op = "modified"
	Deleted  Op = "deleted"
)

// EventType returns the operation's name in a Kubernetes watch.
func (o Op) EventType() watch.EventType { return watch.EventType(strings.ToUpper(string(o))) }

// Change is the fact that an object was added, modified or deleted.
type Change struct {
	Op   Op
	Kind *kind.Kind
	// Old is nil for an addition. New is nil for a deletion, and Old is then the last state.
	Old, New kind.Object

	// Late marks a write that landed after its caller was told that it had failed.
	Late bool
	// SentAfter is the Seq of the last event before the write was sent.
	SentAfter int
	// Unsolicited is set by a backend on a change that is not the work of the request in hand.
	Unsolicited bool
	routine     bool
}

// Object returns the object's newest state.
func (c Change) Object() kind.Object {
	if c.New != nil {
		return c.New
	}
	return c.Old
}

// BeginsDeletion reports whether this change is the first step of the object's deletion.
func (c Change) BeginsDeletion() bool {
	return c.Old != nil && c.Old.GetDeletionTimestamp() == nil && (c.New == nil || c.New.GetDeletionTimestamp() != nil)
}

// Type implements [Fact].
func (Change) Type() string { return "object" }

// IsProgress implements [Progress]. Events and Leases are written by a world at rest too.
func (c Change) IsProgress() bool {
	return !c.routine && c.Kind != kind.Event && c.Kind != kind.Lease
}

func (c Change) String() string {
	text := KeyOf(c.Object()).String() + " " + string(c.Op)
	if c.Late {
		text += " by a late write"
	}
	return text
}

// VersionTooLarge returns the error of a server that is asked for a state newer than its own.
func VersionTooLarge(asked, current uint64) error {
	err := apierrors.NewTimeoutError(fmt.Sprintf("Too large resource version: %d, current: %d", asked, current), 1)
	err.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: metav1.CauseTypeResourceVersionTooLarge, Message: "Too large resource version"}}
	return err
}
