package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// lane is the history of one name. Its spans show each thing that has had it.
type lane struct {
	// ID counts from 1.
	ID    int    `json:"id"`
	Owner string `json:"owner"`
	Sort  string `json:"sort"`
	Name  string `json:"name"`
	Spans []span `json:"spans"`
	// Hooks is for a unit, where charms' code runs.
	Hooks []span `json:"hooks,omitempty"`
}

// span lasts from an event, counted from 0, to the next span. One with no health is a gap.
type span struct {
	From   int         `json:"from"`
	Health play.Health `json:"health,omitempty"`
	Label  string      `json:"label,omitempty"`
	// undoes says that the subject took back what someone else had set.
	undoes bool
}

var laneSorts = []string{"node", "service", "unit", "pod", "claim"}

// lanes is the timeline, as the events come.
type lanes struct {
	history *judge.History
	owners  *owners
	all     []*lane
	byName  map[[3]string]*lane
	objects *sim.Cache
	// mountedBy holds the pod that mounts each claim, or the last of several to begin.
	mountedBy map[types.UID]*corev1.Pod
	mounts    map[string]int
	// exposedBy holds who gave each Service its type, unless that is ClusterIP. usersDeleted holds claims.
	exposedBy    map[types.UID]sim.Role
	usersDeleted map[types.UID]bool
	running      map[*lane]*runningHook
	// at is the event that is being observed, and touched the ID of the first lane that it is about, or 0.
	at, touched int
}

func newLanes(h *judge.History, o *owners) *lanes {
	return &lanes{
		history: h, owners: o, byName: map[[3]string]*lane{}, objects: sim.NewCache(), mountedBy: map[types.UID]*corev1.Pod{}, mounts: map[string]int{},
		exposedBy: map[types.UID]sim.Role{}, usersDeleted: map[types.UID]bool{}, running: map[*lane]*runningHook{},
	}
}

// show returns the span that the lane is in from then on.
func (l *lanes) show(owner, sort, namespace, name string, health play.Health, label string) *span {
	key := [3]string{sort, namespace, name}
	if l.byName[key] == nil {
		l.byName[key] = &lane{ID: len(l.all) + 1, Sort: sort, Name: name}
		l.all = append(l.all, l.byName[key])
	}
	found := l.byName[key]
	found.Owner, l.touched = cmp.Or(found.Owner, owner), cmp.Or(l.touched, found.ID)
	if last := len(found.Spans) - 1; last < 0 || found.Spans[last].Health != health || found.Spans[last].Label != label {
		found.Spans = append(found.Spans, span{From: l.at, Health: health, Label: label})
	}
	return &found.Spans[len(found.Spans)-1]
}

func (l *lanes) observe(at int, e sim.Event) {
	l.at, l.touched = at, 0
	switch fact := e.Fact.(type) {
	case sim.Mounts:
		health := play.Neutral
		if before, known := l.mounts[fact.Node]; known && fact.Restart && fact.Entries > before {
			health = play.Bad
		}
		l.mounts[fact.Node] = fact.Entries
		l.show("", "node", "", fact.Node, health, plural(fact.Entries, "mount"))
	case sim.Change:
		l.objects.Apply(fact)
		switch o := fact.Object().(type) {
		case *corev1.Pod:
			l.pod(o, fact.New == nil)
		case *corev1.PersistentVolumeClaim:
			if fact.BeginsDeletion() && e.By.Role == sim.User {
				l.usersDeleted[o.UID] = true
			}
			l.claim(o, fact.New == nil)
		case *corev1.Service:
			l.service(o, fact, e.By.Role)
		}
	}
}

func (l *lanes) object(o kind.Object, sort string, gone bool, health play.Health, label string) *span {
	if gone {
		health, label = "", ""
	}
	return l.show(l.owners.of(o), sort, o.GetNamespace(), o.GetName(), health, label)
}

func (l *lanes) pod(pod *corev1.Pod, gone bool) {
	label := play.Phase(pod)
	health := cmp.Or(map[string]play.Health{"ready": play.Good, "terminating": play.Leaving, "finished": play.Neutral}[label], play.Busy)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && health == play.Busy && strings.HasSuffix(waiting.Reason, "BackOff") {
			health, label = play.Bad, waiting.Reason
		}
	}
	l.object(pod, "pod", gone, health, label)
	for _, name := range kind.PodClaims(pod) {
		claim := sim.Lookup[*corev1.PersistentVolumeClaim](l.objects, pod.Namespace, name)
		if claim == nil || pod.Spec.NodeName == "" {
			continue
		}
		if !gone && !kind.Terminating(pod) {
			l.mountedBy[claim.UID] = pod
		} else if last := l.mountedBy[claim.UID]; gone && last != nil && last.UID == pod.UID {
			delete(l.mountedBy, claim.UID)
		}
		l.claim(claim, false)
	}
}

func (l *lanes) claim(claim *corev1.PersistentVolumeClaim, gone bool) {
	pod, owner := l.mountedBy[claim.UID], l.history.OwnerOf(claim)
	health, label := play.Neutral, "not mounted"
	switch phase := play.Phase(claim); {
	case pod != nil && owner != nil && l.history.OwnerOf(pod) != nil && l.history.OwnerOf(pod).ID == owner.ID && l.history.OwnerOf(pod) != owner:
		health, label = play.Bad, "reused by a later "+owner.Name
	case phase == "terminating" && pod != nil && l.isWanted(pod) && !l.usersDeleted[claim.UID]:
		health, label = play.Bad, "deleted while "+pod.Name+" mounts it"
	case phase == "terminating":
		health, label = play.Leaving, phase
	case phase == "pending":
		health, label = play.Busy, phase
	case pod != nil:
		health, label = play.Good, "mounted by "+pod.Name
	}
	l.object(claim, "claim", gone, health, label)
}

// isWanted is false of a pod whose StatefulSet is on its way out.
func (l *lanes) isWanted(pod *corev1.Pod) bool {
	parent := metav1.GetControllerOfNoCopy(pod)
	if parent == nil || parent.Kind != kind.StatefulSet.Kind {
		return false
	}
	set := l.objects.Get(sim.Key{Kind: kind.StatefulSet, Namespace: pod.Namespace, Name: parent.Name})
	return set != nil && !kind.Terminating(set)
}

func (l *lanes) service(service *corev1.Service, c sim.Change, by sim.Role) {
	// A helper's Service, such as a headless one or an operator's, would only crowd the page.
	if owner := l.history.OwnerOf(service); service.Spec.ClusterIP == corev1.ClusterIPNone || (owner != nil && service.Name == owner.Name+"-operator") {
		return
	}
	var ports []string
	for _, port := range service.Spec.Ports {
		ports = append(ports, strconv.Itoa(int(port.Port)))
	}
	health, label := play.Neutral, fmt.Sprintf("%s %s", service.Spec.Type, strings.Join(ports, ","))
	old, _ := c.Old.(*corev1.Service)
	retyped, undoes := old == nil || old.Spec.Type != service.Spec.Type, false
	if service.Spec.Type != corev1.ServiceTypeClusterIP {
		health = play.Good
		if retyped {
			l.exposedBy[service.UID] = by
		}
	} else if exposer, was := l.exposedBy[service.UID]; was {
		label = "back to " + label
		undoes = retyped && by == sim.Subject && exposer != sim.Subject
	}
	shown := l.object(service, "service", c.New == nil, health, label)
	shown.undoes = shown.undoes || undoes
}

// markBroken marks what a violation names: a Service whose type was taken back, and whatever is still on its way when
// the run ends. Without a violation, either may be just what the user asked for.
func (l *lanes) markBroken(f *Finding) {
	words := strings.Fields(f.Message)
	named := slices.Concat(namesIn(f.Message), f.involves)
	for _, lane := range l.all {
		if last := &lane.Spans[len(lane.Spans)-1]; last.Health == play.Busy && slices.Contains(words, lane.Name) {
			last.Health, last.Label = play.Bad, last.Label+", to the end"
		}
		for i := range lane.Spans {
			if lane.Spans[i].undoes && slices.Contains(named, "service/"+lane.Name) {
				lane.Spans[i].Health = play.Bad
			}
		}
	}
}

// sorted keeps the lanes of one sort in the order of their first events, so that a rotation shows as a staircase.
func (l *lanes) sorted() []*lane {
	slices.SortStableFunc(l.all, func(a, b *lane) int {
		return cmp.Or(strings.Compare(a.Owner, b.Owner), slices.Index(laneSorts, a.Sort)-slices.Index(laneSorts, b.Sort))
	})
	return l.all
}
