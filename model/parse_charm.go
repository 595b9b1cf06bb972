package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/squall/squall/model/internal/cli"
	"github.com/squall/squall/model/internal/hooktool"
)

// This file reads the commands that only a charm's own code makes anything of.

// NeedsCode reports whether a verb is of use only where a charm's own code runs, but for an exec of [Command.Ports].
func (v Verb) NeedsCode() bool {
	return v == Run || v == Exec || v == Resolved || v.IsSecret() || v.visits()
}

// IsSecret reports whether a verb's target is a secret of the user's.
func (v Verb) IsSecret() bool { return strings.HasSuffix(string(v), "-secret") }

func (p *parser) defineCharmFlags() {
	switch f := p.flags; p.Verb {
	case Exec:
		f.StringSliceVarP(&p.units, "unit", "u", nil, "")
		f.StringSliceVarP(&p.applications, "application", "a", nil, "")
		fallthrough
	case Run:
		f.String("wait", "", "")
		f.String("format", "", "")
		f.Bool("background", false, "")
	case Resolved:
		f.BoolVar(&p.NoRetry, "no-retry", false, "")
	case UpdateSecret:
		f.StringVar(&p.secret.name, "name", "", "")
		f.BoolFunc("auto-prune", "", func(text string) error {
			prunes, err := strconv.ParseBool(text)
			p.secret.autoPrune = &prunes
			return err
		})
		fallthrough
	case AddSecret:
		f.Func("info", "", func(text string) error {
			p.secret.description = &text
			return nil
		})
	case RemoveSecret:
		f.IntVar(&p.secret.revision, "revision", 0, "")
	}
}

func (p *parser) parseCharmCommand(args []string) (commands []Command, err error) {
	targets, others := args[:1], []string{""}
	switch p.Verb {
	case Run:
		others, p.settings = args[1:2], args[2:]
	case Exec:
		targets = slices.Concat(p.units, p.applications)
		others[0], err = shellLine(args)
		if len(targets) == 0 {
			return nil, errors.New("give --unit or --application")
		}
	case AddSecret, UpdateSecret:
		p.settings = args[1:]
		if len(args) == 1 && p.secret == (secretChange{}) {
			return nil, errors.New("expected " + forms[p.Verb].usage)
		}
	case GrantSecret, RevokeSecret:
		others = strings.Split(args[1], ",")
	}
	err = errors.Join(err, p.parseSettings())
	for i, target := range targets {
		isUnit := p.Verb == Run || p.Verb == Resolved || i < len(p.units)
		if isUnit && !cli.UnitName.MatchString(target) {
			return nil, fmt.Errorf("%q is not a unit, such as web/0 or web/leader", target)
		}
		if !isUnit && (target == "" || target[0] == '-' || (p.Verb == Exec && strings.Contains(target, "/"))) {
			return nil, fmt.Errorf("%q is not a name", target)
		}
		for _, other := range others {
			if (other == "" || other[0] == '-') && (p.Verb == GrantSecret || p.Verb == RevokeSecret) {
				return nil, fmt.Errorf("%q is not an application", other)
			}
			p.Target, p.Other = target, other
			commands = append(commands, p.Command)
		}
	}
	return commands, err
}

// shellLine takes one argument for a line of shell, and several for a command's words, as Juju does.
func shellLine(args []string) (string, error) {
	if len(args) == 1 {
		return args[0], nil
	}
	quoted := make([]string, len(args))
	for i, arg := range args {
		var err error
		if quoted[i], err = syntax.Quote(arg, syntax.LangPOSIX); err != nil {
			return "", err
		}
	}
	return strings.Join(quoted, " "), nil
}

var commandSeparator = regexp.MustCompile(`;|&&`)

// Ports returns the ports that a juju exec opens (true) and closes, such as "80/tcp". It is nil if it does anything else.
func (c Command) Ports() map[string]bool {
	if c.Verb != Exec {
		return nil
	}
	ports := map[string]bool{}
	for _, line := range commandSeparator.Split(strings.TrimRight(c.Other, "; "), -1) {
		words := strings.Fields(line)
		if len(words) != 2 || (words[0] != "open-port" && words[0] != "close-port") {
			return nil
		}
		port, err := hooktool.ParsePort(words[1])
		if err != nil {
			return nil
		}
		ports[port] = words[0] == "open-port"
	}
	return ports
}
