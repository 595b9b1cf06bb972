package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/model"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/suites/internal/wire"
)

// usageError has Juju's exit code for a command line that cannot be read.
type usageError struct{ error }

// line is a command that the server answers itself, as it is being read.
type line struct {
	*pflag.FlagSet
	words []string
	// dir is the caller's folder, and model its $JUJU_MODEL.
	dir, model string
}

// ownCommands are about the controller or the client. Any other goes to a model.
var ownCommands = map[string]func(*Server, context.Context, line) (model.Reply, error){
	"add-model": (*Server).addModel, "destroy-model": (*Server).destroyModel, "switch": (*Server).switchModel,
	"models": (*Server).listModels, "list-models": (*Server).listModels, "show-model": (*Server).showModel,
	"version": (*Server).version, "--version": (*Server).version, "whoami": (*Server).whoami,
	"controllers": (*Server).listControllers, "list-controllers": (*Server).listControllers,
	"debug-log": (*Server).debugLog,
	"add-cloud": (*Server).putCloud, "update-cloud": (*Server).putCloud, "show-cloud": (*Server).showCloud,
	"remove-cloud": (*Server).removeCloud, "add-credential": (*Server).addCredential,
	"credentials": (*Server).listCredentials, "list-credentials": (*Server).listCredentials,
	"remove-credential": (*Server).removeCredential, "clouds": (*Server).listClouds, "list-clouds": (*Server).listClouds,
}

// lacking holds commands that need no model, so that none is added for them.
var lacking = map[string]string{
	"bootstrap": "its one controller is always there", "destroy-controller": "its one controller is always there",
	"kill-controller": "its one controller is always there",
	"offer":           "a relation cannot cross models", "consume": "a relation cannot cross models",
	"find": "nothing is downloaded", "info": "nothing is downloaded", "download": "nothing is downloaded",
}

// LogFlags change only how much the real client says of itself.
var LogFlags = []string{"--debug", "--verbose", "--show-log", "--quiet", "-q"}

func (s *Server) juju(ctx context.Context, r wire.Request) (model.Reply, error) {
	words := r.Args
	for len(words) > 0 && slices.Contains(LogFlags, words[0]) {
		words = words[1:]
	}
	if len(words) == 0 {
		return model.Reply{}, usageError{errors.New("juju needs a command, such as deploy")}
	}
	if why := lacking[words[0]]; why != "" {
		return model.Reply{}, model.Lack("juju " + words[0] + ": " + why)
	}
	if own := ownCommands[words[0]]; own != nil {
		l := line{FlagSet: pflag.NewFlagSet(words[0], pflag.ContinueOnError), words: words[1:], dir: r.Dir, model: r.Model}
		l.SetOutput(io.Discard)
		l.accept("debug", "verbose", "show-log", "quiet", "color", "no-color")
		return own(s, ctx, l)
	}
	name, words, err := cutModel(words)
	if err != nil {
		return model.Reply{}, err
	}
	m, err := s.findOrStart(ctx, cmp.Or(name, r.Model))
	if err != nil {
		return model.Reply{}, err
	}
	if s.options.Alone && words[0] == "status" {
		s.pass(s.look)
		s.look = min(2*s.look, longestLook)
	}
	commands := m.Commands()
	reply, err := s.give(ctx, m, r, words)
	if m.Commands() != commands {
		s.look = firstLook
	}
	return reply, err
}

func (s *Server) give(ctx context.Context, m *hosted, r wire.Request, words []string) (model.Reply, error) {
	if err := m.Err(); err != nil {
		return model.Reply{}, juju.Failure{Err: fmt.Errorf("the model %s has stopped: %w", m.name, err)}
	}
	client := model.Client{Controller: m.controller, Model: m.name, UUID: m.uuid, Start: m.start, Dir: r.Dir, Stdin: r.Stdin}
	return m.Juju(ctx, client, words, s.pass)
}

// cutModel takes out the flag that names the model. It leaves alone the command that is to run in a unit.
func cutModel(words []string) (name string, rest []string, err error) {
	endsAtTarget := words[0] == "ssh" || words[0] == "exec"
	for i := 1; i < len(words) && words[i] != "--"; i++ {
		flag, value, joined := strings.Cut(words[i], "=")
		switch {
		case flag != "-m" && flag != "--model":
			if endsAtTarget && !strings.HasPrefix(words[i], "-") && !takesValue(words[i-1]) {
				return "", words, nil
			}
		case joined:
			return value, slices.Concat(words[:i], words[i+1:]), nil
		case i+1 == len(words):
			return "", nil, usageError{errors.New("option needs an argument: " + flag)}
		default:
			return words[i+1], slices.Concat(words[:i], words[i+2:]), nil
		}
	}
	return "", words, nil
}

// takesValue knows the flags of ssh and exec.
func takesValue(flag string) bool {
	return slices.Contains([]string{"--container", "--unit", "-u", "--application", "--app", "-a", "--machine", "--wait", "--format"}, flag)
}

func (l line) accept(switches ...string) {
	for _, name := range switches {
		l.Bool(name, false, "")
	}
}

// parse returns the arguments, of which it gives as many as there can be.
func (l line) parse(least, most int, usage string) ([]string, error) {
	if err := l.Parse(l.words); err != nil {
		return nil, usageError{fmt.Errorf("juju %s: %w", l.Name(), argument.FlagError(l.FlagSet, err))}
	}
	if l.NArg() < least || l.NArg() > most {
		return nil, usageError{fmt.Errorf("expected %s", strings.TrimSpace("juju "+l.Name()+" "+usage))}
	}
	return append(l.Args(), make([]string, most-l.NArg())...), nil
}

// printed writes a value as --format asks. plain is for the default, and empty if that is YAML.
func printed[T any](format string, value T, plain string) (model.Reply, error) {
	var text []byte
	var err error
	switch {
	case format == "json":
		text, err = json.Marshal(value)
		text = append(text, '\n')
	case plain != "" && slices.Contains([]string{"", "tabular", "smart", "display"}, format):
		text = []byte(plain)
	case format == "yaml" || format == "" || format == "display":
		text, err = yaml.Marshal(value)
	default:
		err = usageError{fmt.Errorf("invalid value %q for option --format: unknown format", format)}
	}
	return model.Reply{Stdout: string(text)}, err
}

func said(format string, args ...any) (model.Reply, error) {
	return model.Reply{Stderr: fmt.Sprintf(format, args...) + "\n"}, nil
}
