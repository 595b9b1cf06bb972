// Package snapshot serves a cluster as it was at one moment of a run, for kubectl to look at.
package snapshot

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/cluster"
	"github.com/squall/squall/sim/host"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
)

type snapshot struct {
	api http.Handler
	now time.Time
}

// Handler returns the read-only API of the cluster as some events leave it. Secrets hold stand-ins.
func Handler(events []sim.Event) (http.Handler, error) {
	then, s := sim.NewCache(), &snapshot{now: sim.Epoch()}
	for _, e := range events {
		if c, ok := e.Fact.(sim.Change); ok {
			then.Apply(c)
		}
		s.now = sim.Epoch().Add(e.At)
	}
	objects := then.List(nil)
	for i, o := range objects {
		objects[i] = manifest.Redacted(o)
		kind.Untype(objects[i])
	}
	w := sim.New(sim.Options{})
	err := cluster.AttachMemory(w, objects...)
	s.api = host.Handler(w, sim.Identity{Name: "kubectl", Role: sim.User})
	return s, err
}

func (s *snapshot) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, _, _ := net.SplitHostPort(r.Host)
	switch {
	// A web page could otherwise reach the port under a name of its own.
	case name != "localhost" && !net.ParseIP(name).IsLoopback():
		refuse(w, "only requests for a loopback address are answered")
	case r.Method != http.MethodGet:
		refuse(w, "this is a moment of a recorded run, and is read-only")
	case strings.Contains(r.Header.Get("Accept"), "as=Table") && !r.URL.Query().Has("watch"):
		s.serveTable(w, r)
	default:
		s.api.ServeHTTP(w, r)
	}
}

func refuse(w http.ResponseWriter, why string) {
	status := apierrors.NewBadRequest(why).ErrStatus
	status.TypeMeta, status.Code, status.Reason = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, http.StatusForbidden, metav1.StatusReasonForbidden
	send(w, http.StatusForbidden, status)
}

func send[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // The client may have hung up.
}

// serveTable makes the columns that kubectl get prints, which are the server's to choose.
func (s *snapshot) serveTable(w http.ResponseWriter, r *http.Request) {
	plain, answer := r.Clone(r.Context()), httptest.NewRecorder()
	plain.Header.Set("Accept", "application/json")
	s.api.ServeHTTP(answer, plain)
	var list struct {
		Kind     string            `json:"kind"`
		Metadata metav1.ListMeta   `json:"metadata"`
		Items    []json.RawMessage `json:"items"`
	}
	if answer.Code != http.StatusOK || json.Unmarshal(answer.Body.Bytes(), &list) != nil {
		send(w, answer.Code, json.RawMessage(answer.Body.Bytes()))
		return
	}
	name, isList := strings.CutSuffix(list.Kind, "List")
	if !isList {
		list.Items = []json.RawMessage{answer.Body.Bytes()}
	}
	table := tableOf(kind.Named(name), list.Items, s.now)
	table.ListMeta = list.Metadata
	send(w, http.StatusOK, table)
}
