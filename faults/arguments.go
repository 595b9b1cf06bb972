package faults

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/kind"
)

// parseFlags returns the arguments that are not flags.
func parseFlags(args []string, most int, define func(*pflag.FlagSet)) ([]string, error) {
	flags := pflag.NewFlagSet("fault", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	if define != nil {
		define(flags)
	}
	if err := flags.Parse(args); err != nil {
		return nil, argument.FlagError(flags, err)
	}
	if flags.NArg() > most {
		return nil, fmt.Errorf("unexpected argument %q", flags.Arg(most))
	}
	return flags.Args(), nil
}

func oneOf[T any](r *sim.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// parseLength reads the optional duration that is a fault's last argument.
func parseLength(args []string) (time.Duration, error) {
	if len(args) == 0 {
		return 0, nil
	}
	d, err := argument.ParseDuration(args[0])
	if err == nil && d == 0 {
		err = errors.New("the duration must be more than 0")
	}
	return d, err
}

// pickLength is mostly a few seconds, and now and then longer than a forced removal takes.
func pickLength(r *sim.Rand) time.Duration {
	return oneOf[time.Duration](r, 1, 2, 3, 5, 8, 10, 15, 20, 30, 45, 60, 150) * time.Second
}

func lengthArgs(d time.Duration) []string {
	if d == 0 {
		return nil
	}
	return []string{argument.FormatDuration(d)}
}

// aim selects requests, as in "create/pods" or "delete/all". The zero aim selects all.
type aim struct {
	verb sim.Verb
	// resource is "pods" for a built-in kind, and has the group for a custom one: "widgets.example.com".
	resource string
}

const anyResource = "all"

var verbs = []string{"get", "list", "watch", "create", "update", "patch", "delete"}

// Set implements pflag.Value.
func (a *aim) Set(text string) error {
	verb, resource, _ := strings.Cut(text, "/")
	if !slices.Contains(verbs, verb) {
		return errors.New(document.Unknown("verb", verb, verbs))
	}
	if resource == anyResource {
		*a = aim{verb: sim.Verb(verb)}
		return nil
	}
	// Whether there is such a custom kind shows only in a run.
	*a = aim{verb: sim.Verb(verb), resource: resource}
	if strings.Count(resource, ".") >= 2 && kind.Named(resource) == nil {
		return nil
	}
	k, err := argument.Kind(resource)
	if err == nil {
		a.resource = k.Resource
	}
	return err
}

func resourceOf(k *kind.Kind) string {
	if k.IsCustom() {
		return k.GroupResource().String()
	}
	return k.Resource
}

// check refuses an aim at a kind that the cluster does not have.
func (a aim) check(w *sim.World) error {
	if a.resource != "" && !slices.ContainsFunc(w.Objects().Kinds(), func(k *kind.Kind) bool { return resourceOf(k) == a.resource }) {
		return fmt.Errorf("there is no resource %s", a.resource)
	}
	return nil
}

// Type implements pflag.Value.
func (*aim) Type() string { return "VERB/RESOURCE" }

func (a *aim) String() string { return string(a.verb) + "/" + cmp.Or(a.resource, anyResource) }

func (a aim) args(flag string) []string {
	if a.verb == "" {
		return nil
	}
	return []string{flag, a.String()}
}

// selects takes a patch for an update too, since which of the two a subject sends is its own affair.
// A write of a subresource, such as a status, is not a write of the object.
func (a aim) selects(r sim.Request) bool {
	sameVerb := a.verb == r.Verb || (a.verb == sim.VerbUpdate && r.Verb == sim.VerbPatch)
	return a.verb == "" || (sameVerb && r.Subresource == "" && (a.resource == "" || a.resource == resourceOf(r.Kind)))
}

// Worker is a [Subject] that says which kinds it works with, for faults to aim at.
type Worker interface{ Kinds() kind.Set }

// pickWrite aims at a kind of write that the subject may make.
func pickWrite(t Target, r *sim.Rand) aim {
	kinds := kind.Set{kind.StatefulSet, kind.StatefulSet, kind.Deployment, kind.Pod, kind.Claim, kind.Claim, kind.Service, kind.Secret, kind.RoleBinding, kind.ClusterRole}
	if worker, ok := t.Subject.(Worker); ok {
		kinds = worker.Kinds()
	}
	a := aim{verb: oneOf(r, sim.VerbCreate, sim.VerbUpdate, sim.VerbDelete)}
	if r.Percent(65) && len(kinds) > 0 {
		a.resource = resourceOf(oneOf(r, kinds...))
	}
	return a
}

func nonEmpty(arg string) []string {
	if arg == "" {
		return nil
	}
	return []string{arg}
}
