package hosted

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/properties/internal/fieldpath"
	"github.com/squall/squall/properties/internal/invariant"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/kind"
)

// drawn matches what the cluster or the clock makes up: UIDs, times, addresses and nodes.
var drawn = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|\d{4}-\d\d-\d\dT[\d:.]+Z|\b(10|198\.18)(\.\d+){2,3}\b|\bnode-\d+\b`)

// withoutDrawn spares most values the slow look of the pattern.
func withoutDrawn(value string) string {
	if len(value) < len("node-0") || !strings.ContainsAny(value, "-.") {
		return value
	}
	return drawn.ReplaceAllString(value, "*")
}

// ends returns the state of each live owner: its own object with its status, and what the controller made for it.
func (l *ledger) ends() map[string]judge.End {
	ends, made := map[string]judge.End{}, map[*judge.Owner][]kind.Object{}
	for _, o := range l.Objects.List(nil) {
		if l.scheduled.includes(o) {
			continue
		}
		if l.made[o.GetUID()] || (kind.Of(o) == kind.Claim && l.rootOf(o) == nil && !goesWithPod(o)) {
			made[l.OwnerOf(o)] = append(made[l.OwnerOf(o)], o)
		}
	}
	for _, r := range l.roots {
		if own := l.current(r); own != nil && !r.Removed {
			end := l.endOf(own, made[r.Owner])
			end.Owner, end.Namespace, end.Accepted, end.Involves = r.Name, r.Namespace, l.acceptedFor(r), l.involved(r)
			if r.timers.rangAt > 0 {
				end.Excuse = invariant.TimerRanOut
			}
			l.scheduled.addTo(&end, r)
			ends[r.endName()] = end
		}
	}
	return ends
}

// goesWithPod is true of an ephemeral volume's claim, which is named for a pod whose own name chance or a schedule decides.
func goesWithPod(claim kind.Object) bool {
	ref := metav1.GetControllerOfNoCopy(claim)
	return ref != nil && ref.Kind == kind.Pod.Kind
}

func (r *root) endName() string { return r.key.Namespace + "/" + r.Name }

// ending builds one owner's end.
type ending struct {
	*ledger
	judge.End
	own kind.Object
	// general replaces the parts of names that differ from run to run.
	general func(string) string
	counts  map[string]int
}

func (l *ledger) endOf(own kind.Object, made []kind.Object) judge.End {
	// On a real server the owner's UID differs between the two runs, and names often hold its beginning.
	replacements := []string{string(own.GetUID()), "*", string(own.GetUID())[:8], "*"}
	for _, o := range made {
		if o.GetGenerateName() != "" {
			replacements = append(replacements, o.GetName(), o.GetGenerateName()+"*")
		}
	}
	e := &ending{ledger: l, own: own, general: strings.NewReplacer(replacements...).Replace, counts: map[string]int{}}
	e.Fields, e.Historic, e.NotForTwins, e.Untried = map[string]string{}, map[string]bool{}, map[string]bool{}, map[string]bool{}
	e.add(own, fieldpath.Flatten(own))
	e.Asked, e.TopicOf = e.spec(), topicOf
	e.add(own, fieldpath.FlattenTies(own))
	e.add(own, lasting(fieldpath.FlattenStatus(own), own.GetGeneration()))
	for _, o := range made {
		if claim, ok := o.(*corev1.PersistentVolumeClaim); ok {
			e.addClaim(claim)
		} else {
			e.addMade(o)
		}
	}
	e.addConfig()
	e.addWork()
	return e.End
}

// spec is what the user's steps have come to. Where a controller or a webhook fills in the spec, the same edits can
// come to another, and that is then another wish.
func (e *ending) spec() string {
	spec := maps.Clone(e.Fields)
	maps.DeleteFunc(spec, func(path, _ string) bool { return !strings.HasPrefix(path, e.nameOf(e.own)+" .spec.") })
	return fmt.Sprint(spec)
}

// topic matches a path of an end: its words up to the object's name, and the two outermost fields, if it has any.
var topic = regexp.MustCompile(`^([^/]*)/\S*(?: in \S+)?( \.(?:spec|status|metadata)\.\w+| \.\w+)?`)

// topicOf holds no name or key of the user's, and so needs no masking.
func topicOf(path string) string {
	if found := topic.FindStringSubmatch(path); found != nil {
		return found[1] + found[2]
	}
	return ""
}

func (e *ending) addMade(o kind.Object) {
	path, number := e.count(e.nameOf(o))
	e.Fields[path], e.Historic[path] = number, e.Historic[path] || isWork(o)
	if o.GetGenerateName() != "" {
		return
	}
	e.add(o, fieldpath.FlattenTies(o))
	// Pods and Jobs cannot change, so they show what was asked for when they happened to be made.
	if k := kind.Of(o); k != kind.Pod && k != kind.Job {
		e.add(o, fieldpath.Flatten(o))
	}
}

func (e *ending) count(name string) (path, number string) {
	e.counts[name]++
	return "the number of " + name, strconv.Itoa(e.counts[name])
}

func (e *ending) nameOf(o kind.Object) string {
	name := sim.KeyOf(o).String()
	if namespace := o.GetNamespace(); namespace != "" && namespace != cmp.Or(e.own.GetNamespace(), e.subject.Namespace) {
		name += " in " + namespace
	}
	return e.general(name)
}

func (e *ending) add(o kind.Object, flat map[string]string) {
	name := e.nameOf(o)
	for path, value := range flat {
		if e.subject.Ignores(path) || e.subject.Ignores(e.general(path)) || strings.HasSuffix(path, "odePort") {
			continue
		}
		whole := name + " " + e.general(path)
		e.Fields[whole] = withoutDrawn(e.general(value))
		if o == e.own {
			e.Fields[whole] = respelt(path, e.Fields[whole])
		}
		if e.isHistoric(o, path, value) {
			e.Historic[whole] = true
		}
		// A resource version counts all the writes in the cluster.
		if e.versions[value] && (isMark(path) || strings.HasSuffix(path, "esourceVersion")) {
			e.Timed = append(e.Timed, whole)
		}
		// Only two seeds tell a drawn password from what was asked for.
		if kind.Of(o) == kind.Secret && strings.HasPrefix(path, ".data") {
			e.NotForTwins[whole] = true
		}
	}
}

// lasting keeps of a status's conditions only which are true. The rest tells how things went, not where they stand.
// A generation counts the controller's own writes too, so it only matters whether the observed one is the latest.
func lasting(status map[string]string, generation int64) map[string]string {
	for path, value := range status {
		if strings.HasSuffix(path, ".observedGeneration") && value == strconv.FormatInt(generation, 10) {
			status[path] = "the latest"
		}
		if strings.Contains(path, ".conditions[") && (!strings.HasSuffix(path, "].status") || value != "True") {
			delete(status, path)
		}
	}
	return status
}
