package play

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/squall/squall/properties/internal/scenario"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/document"
)

var kubectlCommands = map[string]func(*kubectlLine) ([]Step, error){
	"apply": parseChange, "delete": parseChange, "patch": parseChange,
	"scale": parseScale, "set image": parseSetImage, "label": parseMarks, "annotate": parseMarks,
	"cordon": parseCordon, "uncordon": parseCordon, "taint": parseTaint, "drain": parseDrain,
	"rollout restart": parseRollout, "rollout pause": parseRollout, "rollout resume": parseRollout,
	"rollout undo": parseUndo, "rollout status": parseRolloutStatus, "wait": parseKubectlWait,
}

var (
	// looking holds the commands that change nothing, and are accepted because people paste them.
	looking = []string{
		"get", "describe", "logs", "top", "events", "explain", "version", "cluster-info", "api-resources", "rollout history",
	}
	// unsimulated holds kubectl's other commands, so that none is taken for a typing mistake.
	unsimulated = []string{
		"create", "edit", "replace", "run", "expose", "autoscale", "exec", "cp", "attach", "debug", "port-forward", "proxy",
		"diff", "auth", "config", "certificate", "kustomize", "set env", "set resources", "set selector",
		"set serviceaccount", "set subject",
	}
	// valueFlags may come before the command, with their value as the next word.
	valueFlags = []string{
		"-n", "--namespace", "--context", "--kubeconfig", "-f", "--filename", "-k", "--kustomize", "-p", "--patch",
		"--type", "--cascade", "--grace-period", "-l", "--selector", "-o", "--output", "--timeout",
	}
)

// kubectlLine is one kubectl command as it is being read. Each command adds its own flags, and then calls parse.
type kubectlLine struct {
	Dialect
	written scenario.Step
	// command has two words for set and rollout. rest holds the other words.
	command   string
	rest      []string
	flags     *pflag.FlagSet
	namespace string
	// files holds the manifests that -f has named.
	files []*Manifest
}

// KubectlStep returns the step of a well-formed command that names only built-in kinds, and no file.
func KubectlStep(words ...string) Step {
	steps, err := Dialect{Manifests: &Manifests{}}.parseKubectl(scenario.Step{Words: append([]string{"kubectl"}, words...)})
	if err != nil {
		panic(err)
	}
	return steps[0]
}

func (d Dialect) parseKubectl(written scenario.Step) ([]Step, error) {
	l := &kubectlLine{Dialect: d, written: written, flags: pflag.NewFlagSet("kubectl", pflag.ContinueOnError)}
	l.command, l.rest = cutCommand(written.Words[1:])
	if l.command == "set" || l.command == "rollout" {
		second, rest := cutCommand(l.rest)
		l.command, l.rest = strings.TrimSpace(l.command+" "+second), rest
	}
	parse := kubectlCommands[l.command]
	switch {
	case slices.Contains(looking, l.command):
		return nil, nil
	case slices.Contains(unsimulated, l.command) && written.Form != scenario.Written:
		l.passOver("it is not simulated")
		return nil, nil
	case slices.Contains(unsimulated, l.command):
		return nil, fmt.Errorf("kubectl %s is not simulated. These are: %s", l.command, strings.Join(commandNames(), ", "))
	case parse == nil:
		return nil, errors.New(document.Unknown("kubectl command", l.command, append(commandNames(), "get")))
	}
	l.flags.SetOutput(io.Discard)
	l.flags.StringVarP(&l.namespace, "namespace", "n", "", "")
	l.flags.String("context", "", "")
	l.flags.String("kubeconfig", "", "")
	steps, err := parse(l)
	if errors.Is(err, errNotAtHand) {
		l.passOver(errNotAtHand.Error())
		return nil, nil
	}
	return steps, err
}

func (l *kubectlLine) passOver(why string) {
	l.Manifests.Ignored.AddEach(l.written.String(), "kubectl "+l.command+" is passed over: "+why)
}

func commandNames() []string { return slices.Sorted(maps.Keys(kubectlCommands)) }

// cutCommand takes out the first word that is neither a flag nor a flag's value.
func cutCommand(words []string) (command string, rest []string) {
	for i := 0; i < len(words); i++ {
		if slices.Contains(valueFlags, words[i]) {
			i++
		} else if !strings.HasPrefix(words[i], "-") {
			return words[i], slices.Concat(words[:i], words[i+1:])
		}
	}
	return "", words
}

// parse returns the arguments that are no flags.
func (l *kubectlLine) parse() ([]string, error) {
	if err := l.flags.Parse(l.rest); err != nil {
		return nil, fmt.Errorf("kubectl: %w", argument.FlagError(l.flags, err))
	}
	l.noteIdle("context", "kubeconfig")
	return l.flags.Args(), nil
}

func (l *kubectlLine) note(what, instead string) {
	l.Manifests.Ignored.Add(l.written.String(), what, instead)
}

// noteIdle notes those of some flags that were given.
func (l *kubectlLine) noteIdle(names ...string) {
	for _, name := range names {
		if l.flags.Changed(name) {
			l.note("kubectl "+l.command+" --"+name+" is not modelled", "the flag is ignored")
		}
	}
}

func (l *kubectlLine) usage(forms string) error {
	return fmt.Errorf("expected kubectl %s %s", l.command, forms)
}

// step returns the line's step. args are its arguments as they may be shown.
func (l *kubectlLine) step(args []string, do func(r *Run) error) Step {
	words := slices.Concat([]string{"kubectl"}, strings.Fields(l.command), args)
	l.flags.Visit(func(f *pflag.Flag) {
		switch value := f.Value.String(); {
		case f.Name == "context" || f.Name == "kubeconfig" || f.Name == "filename":
		case f.Name == "namespace":
			words = append(words, "-n", value)
		case f.NoOptDefVal == value && value != "":
			words = append(words, "--"+f.Name)
		default:
			words = append(words, "--"+f.Name+"="+value)
		}
	})
	files := l.files
	for _, m := range files {
		words = append(words, "-f", m.Source)
	}
	return Step{
		Words: words,
		Do: func(r *Run) error {
			r.applied.follow(r.Judge)
			return do(r)
		},
		Files: func() map[string][]byte {
			saved := map[string][]byte{}
			for _, m := range files {
				maps.Copy(saved, m.files())
			}
			return saved
		},
	}
}

// home returns the namespace of the objects that name none.
func (l *kubectlLine) home() string { return cmp.Or(l.namespace, l.Namespace) }
