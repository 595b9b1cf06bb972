package model

import (
	"errors"
	"slices"
	"strings"
)

// This file reads the commands that set something of the model's own.

// setsModelConfig reports whether the arguments of model-config change anything that they spell out.
func setsModelConfig(args []string) bool {
	return slices.ContainsFunc(args, func(word string) bool {
		return strings.HasPrefix(word, "--reset") || (!strings.HasPrefix(word, "-") && strings.Contains(word, "="))
	})
}

func (p *parser) defineReset() {
	p.flags.Func("reset", "", func(keys string) error {
		p.Reset = append(p.Reset, strings.Split(keys, ",")...)
		if slices.Contains(p.Reset, "") {
			return errors.New("expected the names of options, joined by commas")
		}
		return nil
	})
}

func (p *parser) parseModelCommand(args []string) ([]Command, error) {
	var err error
	if p.Verb == SetModelConstraints {
		err = p.parseConstraints(strings.Join(args, " "))
	} else {
		p.settings = slices.DeleteFunc(args, func(arg string) bool { return !strings.Contains(arg, "=") })
		err = p.parseSettings()
	}
	return []Command{p.Command}, err
}
