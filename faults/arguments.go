package faults

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/sim"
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
		return nil, document.FlagError(flags, err)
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
	d, err := document.ParseDuration(args[0])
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
	return []string{document.FormatDuration(d)}
}

// aim selects requests, as in "create/pods" or "delete/all". The zero aim selects all.
type aim struct {
	verb sim.Verb
	kind *kind.Kind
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
	k, err := document.Kind(resource)
	*a = aim{verb: sim.Verb(verb), kind: k}
	return err
}

// Type implements pflag.Value.
func (*aim) Type() string { return "VERB/RESOURCE" }

func (a *aim) String() string {
	if a.kind == nil {
		return string(a.verb) + "/" + anyResource
	}
	return string(a.verb) + "/" + a.kind.Resource
}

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
	return a.verb == "" || (sameVerb && r.Subresource == "" && (a.kind == nil || a.kind == r.Kind))
}

// pickWrite aims at a kind of write that provisioners make.
func pickWrite(r *sim.Rand) aim {
	a := aim{verb: oneOf(r, sim.VerbCreate, sim.VerbUpdate, sim.VerbDelete)}
	if r.Percent(65) {
		a.kind = oneOf(r, kind.StatefulSet, kind.StatefulSet, kind.Deployment, kind.Pod, kind.Claim, kind.Claim, kind.Service, kind.Secret, kind.RoleBinding, kind.ClusterRole)
	}
	return a
}

func nonEmpty(arg string) []string {
	if arg == "" {
		return nil
	}
	return []string{arg}
}
