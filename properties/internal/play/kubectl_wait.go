package play

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/kind"
)

// timeout is kubectl's flag. Zero is no limit for most commands.
type timeout time.Duration

func (t *timeout) Type() string   { return "duration" }
func (t *timeout) String() string { return argument.FormatDuration(time.Duration(*t)) }

func (t *timeout) Set(text string) error {
	const week = 7 * 24 * time.Hour
	if d, err := time.ParseDuration(text); err == nil && d < 0 {
		*t = timeout(week) // That is how kubectl wait reads it.
		return nil
	}
	d, err := argument.ParseDuration(text)
	*t = timeout(d)
	return err
}

// waitEnd is why a wait ended.
type waitEnd int

const (
	met waitEnd = iota
	timedOut
	// atRest and restless end a wait that has no limit, and that would go on for ever.
	atRest
	restless
)

// await runs the world until done returns true. done is asked only when something has happened.
func (r *Run) await(limit time.Duration, done func() bool) waitEnd {
	asked, answer := -1, false
	ask := func() bool {
		if asked != r.lastSeq {
			asked, answer = r.lastSeq, done()
		}
		return answer
	}
	end := atRest
	if limit > 0 {
		r.World.RunUntil(r.World.Now()+limit, ask)
		end = timedOut
	} else if !r.World.SettleUntil(r.Instance.QuietWindow(), r.Instance.Patience(), ask) {
		end = restless
	}
	if done() {
		return met
	}
	return end
}

// Await runs the world until done returns true or a time is up, and reports whether the wait need not be refused.
func (r *Run) Await(limit time.Duration, done func() bool) bool {
	return done() || (limit > 0 && r.await(limit, done) == met) || r.World.Err() != nil
}

// condition says what an object, which may be nil, still lacks. It returns "" once that is nothing.
type condition func(r *Run, key sim.Key, o kind.Object) string

// parseKubectlWait passes over a line that it cannot read, since scenarios of version 1 may hold any.
func parseKubectlWait(l *kubectlLine) ([]Step, error) {
	step, err := readWait(l)
	if err != nil {
		l.note("kubectl wait is skipped", err.Error())
		return nil, nil
	}
	step.Passive = true
	return []Step{step}, nil
}

func readWait(l *kubectlLine) (Step, error) {
	limit := 30 * time.Second
	l.flags.Var((*timeout)(&limit), "timeout", "")
	wanted, read := l.flags.String("for", "", ""), l.targetFlags(targets{})
	args, err := l.parse()
	if err != nil {
		return Step{}, err
	}
	t, err := read(args)
	if err != nil {
		return Step{}, err
	}
	sort, detail, _ := strings.Cut(*wanted, "=")
	var lacks condition
	switch sort = strings.ToLower(sort); {
	case sort == "create" && detail == "":
		lacks = func(*Run, sim.Key, kind.Object) string { return "" }
	case sort == "delete" && detail == "":
		lacks = func(*Run, sim.Key, kind.Object) string { return "it is still there" }
	case sort == "condition" && detail != "":
		lacks = statusCondition(detail)
	case sort == "jsonpath" && len(t.known()) > 0:
		lacks, detail, err = l.fieldCondition(t.known()[0], detail)
		*wanted = "jsonpath=" + detail
	default:
		err = errors.New("--for must be create, delete, condition=NAME[=VALUE] or jsonpath={.PATH}[=VALUE]")
	}
	return l.step(args, func(r *Run) error { return r.waitFor(t, sort, lacks, limit) }), err
}

func (r *Run) waitFor(t targets, sort string, lacks condition, limit time.Duration) error {
	objects, deadline := r.World.Objects(), r.World.Now()+limit
	wait := func(done func() bool) bool { return r.Await(deadline-r.World.Now(), done) }
	isMissing := func(key sim.Key) bool { return objects.Get(key) == nil }
	keys, err := t.keys(r)
	if sort == "create" {
		wait(func() bool {
			keys, err = t.keys(r)
			return err == nil && !slices.ContainsFunc(keys, isMissing)
		})
	}
	if err != nil && (sort != "delete" || !errors.Is(err, errNoMatch)) {
		return err
	}
	uids := map[sim.Key]types.UID{}
	for _, key := range keys {
		if !isMissing(key) {
			uids[key] = objects.Get(key).GetUID()
		} else if sort != "delete" {
			return notFound(key)
		}
	}
	for _, key := range keys {
		var lacking string
		holds := wait(func() bool {
			o := objects.Get(key)
			switch {
			case sort == "delete" && (o == nil || o.GetUID() != uids[key]):
				return true
			case o == nil:
				lacking = "it has been deleted"
			default:
				lacking = lacks(r, key, o)
			}
			return lacking == ""
		})
		if !holds {
			return fmt.Errorf("timed out waiting for the condition on %s: %s", key, lacking)
		}
	}
	return nil
}

// statusCondition reads NAME or NAME=VALUE. Neither's case counts, and a status of an earlier generation does not.
func statusCondition(text string) condition {
	name, value, _ := strings.Cut(text, "=")
	value = cmp.Or(value, string(metav1.ConditionTrue))
	return func(_ *Run, _ sim.Key, o kind.Object) string {
		var object struct {
			Status struct {
				ObservedGeneration int64
				Conditions         []metav1.Condition
			}
		}
		if err := json.Unmarshal([]byte(asJSON(o)), &object); err != nil {
			return "its conditions cannot be read: " + err.Error()
		}
		for _, c := range object.Status.Conditions {
			seen := cmp.Or(c.ObservedGeneration, object.Status.ObservedGeneration, o.GetGeneration())
			switch {
			case !strings.EqualFold(c.Type, name):
			case seen < o.GetGeneration():
				return "its status is of an earlier generation"
			case strings.EqualFold(string(c.Status), value):
				return ""
			default:
				return fmt.Sprintf("%s is %s", c.Type, c.Status)
			}
		}
		return "it has no condition " + name
	}
}

// fieldCondition reads {.PATH} or {.PATH}=VALUE. It also returns that text as it may be shown.
func (l *kubectlLine) fieldCondition(first sim.Key, text string) (lacks condition, shown string, err error) {
	path, want, err := splitComparison("." + strings.TrimLeft(text, "'{.") + "=")
	if err != nil {
		return nil, "", err
	}
	path, want = strings.TrimRight(path, "}'"), strings.Trim(strings.TrimSuffix(want, "="), `'"`)
	check, err := l.newFieldCheck(first, path, want)
	shown = "{" + path + "}"
	if want != "" {
		shown += "=" + check.shown
	}
	return func(r *Run, key sim.Key, _ kind.Object) string {
		c := check
		c.key = key
		if want != "" {
			return c.check(r)
		}
		if got, _ := c.look(r); got == "" {
			return "it has no " + path
		}
		return ""
	}, shown, err
}
