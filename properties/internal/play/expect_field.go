package play

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/jsonpath"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/kind"
	"github.com/squall/squall/sim/manifest"
	"github.com/squall/squall/sim/secret"
)

// fieldCheck is an expectation about one field of an object.
type fieldCheck struct {
	key  sim.Key
	path string
	// want is the value as it was written, and shown the same with stand-ins.
	want, shown string
	place       secret.Place
	// restore takes out of a stored value the stand-ins for those secrets that want holds.
	restore func(string) string
}

// parseFieldCheck reads KIND/NAME .json.path=VALUE, which args holds. words is the whole step.
func (d Dialect) parseFieldCheck(words, args []string, always bool) (Step, error) {
	namespace, args := cutNamespace(args)
	if len(args) != 2 {
		return Step{}, errors.New("expected expect KIND/NAME .json.path=VALUE, with -n NAMESPACE if need be")
	}
	kindName, name, _ := strings.Cut(args[0], "/")
	k, err := argument.Kind(kindName, d.Manifests.Custom...)
	if err != nil {
		return Step{}, err
	}
	path, want, err := splitComparison(args[1])
	if err != nil {
		return Step{}, err
	}
	c, err := d.newFieldCheck(placed(sim.Key{Kind: k, Name: name}, cmp.Or(namespace, d.Namespace)), path, want)
	if err != nil {
		return Step{}, err
	}
	showing := func(value string) Step {
		shown := slices.Clone(words)
		shown[slices.Index(words, args[1])] = c.path + "=" + value
		return expectation(shown, args[0], always, c.check)
	}
	step := showing(c.shown)
	// The stored value has the very stand-ins with which a saved step holds too.
	step.Resolve = func(r *Run) Step {
		if got, err := c.look(r); err == nil && got != c.want && c.restore(got) == c.want {
			return showing(got)
		}
		return showing(c.shown)
	}
	return step, nil
}

func (d Dialect) newFieldCheck(key sim.Key, path, want string) (fieldCheck, error) {
	if _, err := evaluate(key.Kind.New(), path); errors.Is(err, errBadPath) {
		return fieldCheck{}, err
	}
	masker := &d.Manifests.Masker
	c := fieldCheck{key: key, path: path, want: want, place: placeAt(key.Kind, masker.Latest(key.Kind, key.Name), path)}
	c.shown, c.restore = maskValue(masker.Secrets, c.place, want), masker.Secrets.Restorer(want)
	return c, nil
}

// cutNamespace takes kubectl's flag for a namespace out of some words.
func cutNamespace(words []string) (namespace string, rest []string) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVarP(&namespace, "namespace", "n", "", "")
	if flags.Parse(words) != nil {
		return "", words
	}
	return namespace, flags.Args()
}

func splitComparison(comparison string) (path, value string, err error) {
	// A filter in the path, such as [?(@.name=="web")], has equals signs of its own.
	end := 0
	for depth := 0; end < len(comparison) && (depth > 0 || comparison[end] != '='); end++ {
		depth += strings.Count(comparison[end:end+1], "[") - strings.Count(comparison[end:end+1], "]")
	}
	if end == len(comparison) || comparison[0] != '.' {
		return "", "", fmt.Errorf("expected .json.path=VALUE, not %q", secret.Mask("", comparison))
	}
	return comparison[:end], comparison[end+1:], nil
}

func (c fieldCheck) look(r *Run) (string, error) {
	o := r.World.Objects().Get(c.key)
	if o == nil {
		return "", errors.New("there is no " + c.key.String())
	}
	return evaluate(o, c.path)
}

func (c fieldCheck) check(r *Run) string {
	got, err := c.look(r)
	if err != nil {
		return err.Error()
	}
	if got == c.want || got == c.shown || c.restore(got) == c.want {
		return ""
	}
	switch masked := maskValue(nil, c.place, got); {
	// A saved step has a stand-in, and an outside controller writes the real value again.
	case masked == c.want:
		return ""
	case c.key.Kind == kind.Secret:
		return "it has another value"
	default:
		return fmt.Sprintf("it is %q", masked)
	}
}

// pathStep matches a key, a key in brackets, a filter by name, or any other subscript.
var pathStep = regexp.MustCompile(`\.((?:[^.\[\\]|\\.)+)|\[['"]([^\]]*)['"]\]|\[\?\(@\.name *== *['"]([^\]]*)['"]\)\]|\[([^\]]*)\]`)

// placeAt returns the place that a JSON path leads to. written is the object as the scenario has it, if it does.
func placeAt(k *kind.Kind, written any, path string) secret.Place {
	p, tree := manifest.PlaceOf(k), written
	for _, found := range pathStep.FindAllStringSubmatch(path, -1) {
		switch key, name, subscript := strings.ReplaceAll(found[1]+found[2], `\`, ""), found[3], found[4]; {
		case key != "":
			p, tree = p.At(tree, key)
		case name != "":
			p, tree = p.At([]any{map[string]any{"name": name}}, "0")
		case strings.Trim(subscript, "0123456789") == "":
			p, tree = p.At(tree, cmp.Or(subscript, "*"))
		default:
			p, tree = p.At(tree, "*")
		}
	}
	// Such a path may lead anywhere.
	if strings.Contains(path, "..") {
		p = secret.Named(path[strings.LastIndex(path, ".")+1:]).Unsure()
		if k == kind.Secret {
			p = secret.Data().Encoded()
		}
	}
	return p
}

// maskValue masks what a JSON path gives: a text, several with spaces between, or a mapping or list in JSON.
func maskValue(secrets *secret.Masker, p secret.Place, value string) string {
	mask := func(p secret.Place, text string) string {
		if secret.HasStandIn(text) {
			p = secret.Named("") // Masked again as a whole, it would not be what is stored.
		}
		return secrets.Mask(p, text)
	}
	var tree any
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	if p.IsSecret() || value == "" || !strings.ContainsAny(value[:1], "{[") || !json.Valid([]byte(value)) || decoder.Decode(&tree) != nil {
		return mask(p, value)
	}
	tree, changed := secret.Rewrite(tree, p, mask)
	if !changed {
		return mask(p, value)
	}
	data, _ := json.Marshal(tree) // It was decoded from JSON.
	return string(data)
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
