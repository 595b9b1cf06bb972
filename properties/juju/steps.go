package juju

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/document"
)

func commandStep(c model.Command) play.Step {
	step := play.Step{
		Words: append([]string{"juju"}, c.Words()...),
		Do:    func(r *play.Run) error { return instanceOf(r).give(c) },
		Simpler: func() (steps []play.Step) {
			for _, simpler := range simplerCommands(c) {
				steps = append(steps, commandStep(simpler))
			}
			return steps
		},
	}
	step.About = applicationsIn(c)
	if c.Charm != nil && c.Charm.RunsCode() {
		step.Code = c.Charm.Program()
	}
	if c.Charm != nil {
		step.Files = func() map[string][]byte {
			files := map[string][]byte{}
			for name, data := range c.Charm.Files() {
				files["charms/"+c.Source+"/"+name] = data
			}
			return files
		}
	}
	return step
}

// applicationsIn returns those that a command names.
func applicationsIn(c model.Command) (names []string) {
	named := []string{c.Target, c.Other}
	switch {
	case c.Verb == model.RemoveStorage || c.Verb == model.ImportFilesystem:
		return nil
	case c.Verb.IsSecret():
		named = named[1:]
	case c.Verb.NeedsCode():
		named = named[:1]
	}
	for _, name := range named {
		if name != "" {
			names = append(names, applicationIn(name))
		}
	}
	return names
}

// applicationIn returns the application of a unit or an endpoint.
func applicationIn(name string) string { return name[:strings.IndexAny(name+":", ":/")] }

// simplerCommands returns the command with one thing less, in each way that there is.
func simplerCommands(c model.Command) (simpler []model.Command) {
	vary := func(applies bool, change func(*model.Command)) {
		if varied := c; applies {
			change(&varied)
			simpler = append(simpler, varied)
		}
	}
	vary(c.Force && c.Verb != model.ImportFilesystem, func(c *model.Command) { c.Force, c.NoWait = false, false })
	vary(c.NoWait, func(c *model.Command) { c.NoWait = false })
	vary(c.DestroyStorage, func(c *model.Command) { c.DestroyStorage = false })
	vary(c.Channel != "", func(c *model.Command) { c.Channel = "" })
	vary(c.Units > 1, func(c *model.Command) { c.Units = 1 })
	vary(c.Units > 2, func(c *model.Command) { c.Units-- })
	vary(len(c.Attach) > 0, func(c *model.Command) { c.Attach = nil })
	vary(c.Verb == model.Refresh && c.SetsTrust, func(c *model.Command) { c.SetsTrust, c.Trust = false, false })
	vary(c.Verb == model.Refresh && len(c.Config)+len(c.Storage) > 0, func(c *model.Command) { c.Config, c.Storage = nil, nil })
	if c.Verb == model.Deploy {
		vary(c.Constraints != "", func(c *model.Command) { c.Constraints = "" })
		vary(c.Trust && !c.Charm.RunsCode(), func(c *model.Command) { c.Trust = false })
		vary(len(c.Storage) > 0, func(c *model.Command) { c.Storage = nil })
		vary(len(c.Config) > 0, func(c *model.Command) { c.Config = nil })
		for _, key := range slices.Sorted(maps.Keys(c.Config)) {
			vary(len(c.Config) > 1, func(c *model.Command) {
				c.Config = maps.Clone(c.Config)
				delete(c.Config, key)
			})
		}
	}
	if c.Charm == nil {
		return simpler
	}
	for _, plainer := range plainerSamples(c.Charm) {
		vary(true, func(c *model.Command) { c.Source, c.Charm = plainer.Name, plainer })
	}
	return simpler
}

func waitGone(name string) play.Step {
	return play.Step{
		Words: []string{"wait", "gone", name}, Passive: true, About: []string{name},
		Do: func(r *play.Run) error {
			l := instanceOf(r).ledger
			gone := r.WaitFor(func() bool {
				_, exists := l.status.Application(name)
				return !exists
			})
			if gone {
				return nil
			}
			check := r.Judge.Check(unitsConverge(l))
			if app := l.applications[name]; app.Removed {
				check.Report(l.pending(app))
			} else {
				check.Breach("never-removed", name, nil, "wait gone %s: it is still there, since nothing has removed it", name)
			}
			return nil
		},
	}
}

func parseWaitGone(args []string) (play.Step, error) {
	if len(args) != 1 {
		return play.Step{}, errors.New("expected wait gone APP")
	}
	return waitGone(args[0]), nil
}

func parseExpectUnits(args []string) (play.Check, error) {
	if len(args) < 2 {
		return nil, errors.New("expected expect units APP 0,1,2, or expect units APP none")
	}
	var want []int
	for _, field := range strings.FieldsFunc(strings.Join(args[1:], ","), func(r rune) bool { return r == ',' }) {
		if number, err := strconv.Atoi(field); err == nil {
			want = append(want, number)
		} else if field != "none" {
			return nil, fmt.Errorf("%q is not a unit number", field)
		}
	}
	slices.Sort(want)
	return func(r *play.Run) string {
		units := instanceOf(r).ledger.status.Units(args[0])
		if slices.EqualFunc(units, want, func(u status.Unit, number int) bool { return u.Number == number }) {
			return ""
		}
		return args[0] + " has " + describeUnits(units)
	}, nil
}

func parseExpectStatus(args []string) (play.Check, error) {
	if len(args) < 2 {
		return nil, errors.New("expected expect status APP|UNIT STATUS [MESSAGE]")
	}
	var known []string
	for _, value := range status.BySeverity() {
		known = append(known, string(value))
	}
	if !slices.Contains(known, args[1]) {
		return nil, errors.New(document.Unknown("status", args[1], known))
	}
	return func(r *play.Run) string {
		switch got, exists := instanceOf(r).ledger.status.Of(args[0]); {
		case !exists:
			return "there is no " + args[0]
		case string(got.Current) != args[1] || !strings.Contains(got.Message, strings.Join(args[2:], " ")):
			return "it is " + got.String()
		}
		return ""
	}, nil
}
