package play

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// Check looks at a run. It returns what it found instead of what was expected, or "" if that holds.
type Check func(r *Run) (found string)

func (s Step) expectsRefusal() bool { return slices.Equal(s.Words, []string{"expect", "refused"}) }

func (d Dialect) parseExpect(args []string) (Step, error) {
	step := Step{Words: slices.Concat([]string{"expect"}, args), Passive: true}
	if step.expectsRefusal() {
		step.Do = expectRefusal
		return step, nil
	}
	always := len(args) > 0 && args[0] == "always"
	if always {
		args = args[1:]
	}
	check, err := d.parseCheck(args)
	text := scenario.Join(step.Words)
	step.Do = func(r *Run) error {
		look := func() {
			if found := check(r); found != "" {
				r.FailExpectation(args[0], "%s: %s", text, found)
			} else {
				r.Judge.Check(Expectation).Held()
			}
		}
		look()
		if always {
			r.Judge.Follow(func(e sim.Event) {
				if progress, ok := e.Fact.(sim.Progress); ok && progress.IsProgress() {
					look()
				}
			})
		}
		return nil
	}
	return step, err
}

func expectRefusal(r *Run) error {
	before, refusals := len(r.result.Steps)-2, r.result.Refusals
	if len(refusals) == 0 || refusals[len(refusals)-1].Step != before {
		r.FailExpectation("accepted", "expect refused: %s was accepted", r.result.Steps[max(before, 0)])
	} else {
		r.Judge.Check(Expectation).Held()
	}
	return nil
}

func (d Dialect) parseCheck(args []string) (Check, error) {
	switch known := append(slices.Sorted(maps.Keys(d.Checks)), "refused", "always", "KIND/NAME"); {
	case len(args) == 0:
		return nil, fmt.Errorf("expect needs one of %s", strings.Join(known, ", "))
	case d.Checks[args[0]] != nil:
		return d.Checks[args[0]](args[1:])
	case !strings.Contains(args[0], "/"):
		return nil, errors.New(document.Unknown("expectation", args[0], known))
	case len(args) != 2:
		return nil, errors.New("expected expect KIND/NAME .json.path=VALUE")
	}
	return d.parseFieldCheck(args[0], args[1])
}

func (d Dialect) parseFieldCheck(object, comparison string) (Check, error) {
	kindName, name, _ := strings.Cut(object, "/")
	k, err := argument.Kind(kindName, d.Manifests.Custom...)
	if err != nil {
		return nil, err
	}
	key := sim.Key{Kind: k, Name: name}
	if k.Namespaced {
		key.Namespace = d.Namespace
	}
	// A filter in the path, such as [?(@.name=="web")], has equals signs of its own.
	end := 0
	for depth := 0; end < len(comparison) && (depth > 0 || comparison[end] != '='); end++ {
		depth += strings.Count(comparison[end:end+1], "[") - strings.Count(comparison[end:end+1], "]")
	}
	if end == len(comparison) || comparison[0] != '.' {
		return nil, fmt.Errorf("expected .json.path=VALUE, not %q", comparison)
	}
	path, want := comparison[:end], comparison[end+1:]
	if _, err := evaluate(k.New(), path); errors.Is(err, errBadPath) {
		return nil, err
	}
	return func(r *Run) string {
		o := r.World.Objects().Get(key)
		if o == nil {
			return "there is no " + key.String()
		}
		switch got, err := evaluate(o, path); {
		case err != nil:
			return err.Error()
		case got == want:
			return ""
		case k == kind.Secret:
			return "it has another value"
		default:
			return fmt.Sprintf("it is %q", got)
		}
	}, nil
}

var errBadPath = errors.New("not a JSON path")

// evaluate gives what kubectl's -o jsonpath would: nothing for a missing field, and several values with spaces between.
func evaluate(o kind.Object, path string) (string, error) {
	query := jsonpath.New("expect").AllowMissingKeys(true)
	if err := query.Parse("{" + path + "}"); err != nil {
		return "", fmt.Errorf("%s is %w: %w", path, errBadPath, err)
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = query.Execute(&out, fields)
	return out.String(), err
}
