package model

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/squall/squall/model/internal/cli"
	"github.com/squall/squall/model/internal/script"
	"github.com/squall/squall/model/internal/state"
)

// This file reads and writes juju ssh, and the scp of a step, which holds its file's content. That content, or the
// standard input of ssh, is the one value of the command's Config, where its secrets are masked.

func (v Verb) visits() bool { return v == ssh || v == scp }

func (p *parser) defineVisitFlags() {
	f := p.flags
	f.SetInterspersed(p.Verb == scp) // What follows the unit is the command's own.
	f.StringVar(&p.container, "container", "", "")
	f.String("text", "", "")
	f.BytesBase64("base64", nil, "")
	p.accept("no-host-key-checks")
}

func (p *parser) parseVisit(args []string) ([]Command, error) {
	name := "stdin"
	p.Target, p.Other = args[0], strings.Join(args[1:], " ")
	if p.Verb == scp {
		p.Target, p.Other, _ = strings.Cut(args[0], ":")
		name = path.Base(p.Other)
	}
	text, _ := p.flags.GetString("text")
	data, _ := p.flags.GetBytesBase64("base64")
	if p.flags.Changed("text") || p.flags.Changed("base64") {
		p.Config = map[string]string{name: text + string(data)}
	}
	switch {
	case !cli.UnitName.MatchString(p.Target):
		return nil, fmt.Errorf("%q is not a unit, such as web/0 or web/leader", p.Target)
	case p.Other == "" || (p.Verb == scp && p.Config == nil):
		return nil, errors.New("expected " + forms[p.Verb].usage)
	}
	return []Command{p.Command}, nil
}

func (c Command) visitWords() []string {
	words := []string{string(c.Verb)}
	if c.container != "" {
		words = append(words, "--container", c.container)
	}
	unprintable := func(r rune) bool { return r == utf8.RuneError || !unicode.IsPrint(r) && r != '\n' }
	for _, content := range c.Config {
		if strings.ContainsFunc(content, unprintable) {
			words = append(words, "--base64="+base64.StdEncoding.EncodeToString([]byte(content)))
		} else {
			words = append(words, "--text="+content)
		}
	}
	if c.Verb == scp {
		return append(words, c.Target+":"+c.Other)
	}
	return append(words, c.Target, c.Other)
}

func (c Command) visit() state.Task {
	task := state.Task{Command: c.Other, Visit: &state.Visit{Container: cmp.Or(c.container, script.CharmContainer)}}
	if c.Verb == scp {
		task.Command, task.Visit.Path = "", c.Other
	}
	for _, content := range c.Config {
		task.Visit.Data = []byte(content)
	}
	return task
}
