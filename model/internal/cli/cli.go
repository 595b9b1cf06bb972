// Package cli is the juju command at a model that is running. It turns a command line into steps that need no file of
// the caller's, and words its answers as Juju 3.6 does. It never changes the model itself.
package cli

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/squall/squall/model/internal/charmpod"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
)

// Model is what commands look at.
type Model struct {
	World *sim.World
	State *state.State
	Site  *charmpod.Site
	// origins and uploads say where charms came from, which only status cares about. uploads counts by charm name.
	origins map[*state.Application]origin
	uploads map[string]int
}

// Caller is the juju command of one call, as far as its answer depends on that.
type Caller struct {
	// Controller, Model and UUID are the names by which the caller knows the model.
	Controller, Model, UUID string
	// Version is the release of Juju that it says the model runs.
	Version string
	// Start is the caller's time at which the world began.
	Start time.Time
	// Dir is the folder of the caller's relative paths.
	Dir   string
	Stdin []byte
}

// Reply is what a call prints, and its exit code.
type Reply struct {
	Stdout, Stderr string
	Code           int
	// Lack, if set, takes the place of the rest. It is for what shows only once the steps are taken.
	Lack Lack
}

// Call is one call of the juju command at a model that is running.
type Call struct {
	// Steps holds the words after "juju" of each step to take. A call that only looks has none.
	Steps [][]string
	// Done, if set, is awaited after the steps, for at most Limit.
	Done  func() bool
	Limit time.Duration
	// Reply is called last, with the refusal of a step, if there was one.
	Reply func(refusal error) Reply
}

// Lack is the error for what Juju can do and Squall cannot. Its text names that, such as "juju offer".
type Lack string

func (l Lack) Error() string { return "Squall does not model " + string(l) }

// Misuse is an error in a command's arguments.
type Misuse struct{ Err error }

func (m Misuse) Error() string { return m.Err.Error() }

func misuse(format string, args ...any) error { return Misuse{fmt.Errorf(format, args...)} }

// command is one call. Its method defines the flags, and then calls parse.
type command struct {
	*Model
	*pflag.FlagSet
	caller Caller
	words  []string
	// format, output and utc are the flags of those names, where the command has them.
	format, output string
	formats        []string
	utc, quiet     bool
}

var commands = map[string]func(*command) (Call, error){
	"status": (*command).status, "show-status-log": (*command).statusLog,
	"show-unit": (*command).showUnit, "show-application": (*command).showApplication,
	"storage": (*command).storage, "show-storage": (*command).showStorage,

	"run": (*command).run, "exec": (*command).exec, "actions": (*command).actions,
	"show-task": (*command).showTask, "show-operation": (*command).showOperation,
	"ssh": (*command).ssh, "scp": (*command).scp,

	"config": (*command).config, "trust": (*command).trust, "model-config": (*command).modelConfig,
	"constraints": (*command).constraints, "model-constraints": (*command).modelConstraints,
	"set-constraints": (*command).asItIs, "set-model-constraints": (*command).asItIs,

	"deploy": (*command).deploy, "refresh": (*command).refresh, "attach-resource": (*command).attachResource,
	"add-unit": (*command).addUnit, "remove-unit": (*command).removeUnit, "scale-application": (*command).scale,
	"remove-application": (*command).removeApplication,
	"integrate":          (*command).relation, "remove-relation": (*command).relation,
	"resolved": (*command).resolved, "expose": (*command).asItIs, "unexpose": (*command).asItIs,
	"remove-storage": (*command).asItIs, "import-filesystem": (*command).asItIs,
	"upgrade-model": (*command).asItIs, "upgrade-controller": (*command).asItIs,

	"add-secret": (*command).addSecret, "update-secret": (*command).updateSecret, "remove-secret": (*command).removeSecret,
	"grant-secret": (*command).asItIs, "revoke-secret": (*command).asItIs,
	"secrets": (*command).secrets, "show-secret": (*command).showSecret,
}

var aliases = map[string]string{
	"relate": "integrate", "resolve": "resolved", "list-actions": "actions", "list-secrets": "secrets", "list-storage": "storage",
}

// otherCommand matches the names of the rest of Juju's, and few others.
var otherCommand = regexp.MustCompile(`^(?:(?:add|attach|autoload|cancel|change|create|debug|default|destroy|detach|diff|disabled?|` +
	`download|enable|export|find|grant|help|import|kill|list|model|move|reload|remove|rename|resume|retry|revoke|set|show|suspend|sync|` +
	`update|upgrade)(?:-[a-z0-9-]+)?|agree(?:ments)?|application-storage|bind|bootstrap|(?:charm-)?resources|clouds|consume|` +
	`controller(?:s|-config)|credentials|dashboard|documentation|firewall-rules|info|log(?:in|out)|machines|migrate|models|offers?|` +
	`operations|payloads|regions|(?:un)?register|secret-backends|spaces|ssh-keys|storage-pools|subnets|switch|users|version|wait-for|whoami)$`)

// Call reads the words that follow "juju". An error is a [Lack], a [Misuse], or else Juju's refusal.
func (m *Model) Call(caller Caller, words []string) (Call, error) {
	if len(words) == 0 {
		return Call{}, misuse("no command specified")
	}
	name := words[0]
	if full, isAlias := aliases[name]; isAlias {
		name = full
	}
	switch {
	case commands[name] != nil:
	case otherCommand.MatchString(name):
		return Call{}, Lack("juju " + name)
	default:
		return Call{}, misuse(`juju: %q is not a juju command. See "juju --help".`, name)
	}
	c := &command{Model: m, FlagSet: pflag.NewFlagSet(name, pflag.ContinueOnError), caller: caller, words: words[1:]}
	c.SetOutput(io.Discard)
	c.BoolVarP(&c.quiet, "quiet", "q", false, "")
	c.BoolP("verbose", "v", false, "")
	c.BoolP("no-browser-login", "B", false, "")
	c.switches("debug", "show-log", "color", "no-color")
	c.values("logging-config")
	return commands[name](c)
}

func (c *command) switches(names ...string) {
	for _, name := range names {
		c.Bool(name, false, "")
	}
}

func (c *command) values(names ...string) {
	for _, name := range names {
		c.StringArray(name, nil, "")
	}
}

// given returns what a flag of values was given.
func (c *command) given(name string) []string {
	if list, ok := c.Lookup(name).Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return nil
}

func (c *command) isOn(name string) bool { return c.Lookup(name).Value.String() == "true" }

// parse returns the arguments. missing holds the complaint for each one that is needed. A negative most is no limit.
func (c *command) parse(most int, missing ...string) ([]string, error) {
	var unknown *pflag.NotExistError
	switch err := c.Parse(c.words); {
	case errors.Is(err, pflag.ErrHelp):
		return nil, Lack("the help of juju " + c.Name())
	case errors.As(err, &unknown):
		return nil, misuse("option provided but not defined: %s", dashed(unknown.GetSpecifiedName()))
	case err != nil:
		return nil, Misuse{err}
	case c.NArg() < len(missing):
		return nil, misuse("%s", missing[c.NArg()])
	case most >= 0 && c.NArg() > most:
		return nil, misuse("unrecognized args: %q", c.Args()[most:])
	}
	return c.Args(), c.checkFormat()
}

func dashed(name string) string { return strings.Repeat("-", min(len(name), 2)) + name }

// lacks is an error if one of these flags was given.
func (c *command) lacks(names ...string) error {
	for _, name := range names {
		if c.Changed(name) {
			return Lack("juju " + c.Name() + " --" + name)
		}
	}
	return nil
}

// step returns the command with some arguments, and with those of some flags that were given.
func (c *command) step(args []string, flags ...string) []string {
	words := append([]string{c.Name()}, args...)
	for _, name := range flags {
		switch flag := c.Lookup(name); {
		case !flag.Changed:
		case flag.NoOptDefVal != "":
			words = append(words, "--"+name+"="+flag.Value.String())
		case c.given(name) == nil:
			words = append(words, "--"+name, flag.Value.String())
		default:
			for _, value := range c.given(name) {
				words = append(words, "--"+name, value)
			}
		}
	}
	return words
}

// change takes steps. If they are accepted, it prints what done returns, which may be nil.
func (c *command) change(done func() Reply, steps ...[]string) (Call, error) {
	return Call{Steps: steps, Reply: func(refusal error) Reply {
		switch {
		case refusal != nil:
			return Failure(reworded(refusal))
		case done == nil:
			return Reply{}
		}
		return done()
	}}, nil
}

// progress is a line for standard error, unless --quiet was given.
func (c *command) progress(format string, args ...any) string {
	if c.quiet {
		return ""
	}
	return fmt.Sprintf(format+"\n", args...)
}

// Failure returns what the command prints for an error.
func Failure(err error) Reply {
	reply := Reply{Stderr: "ERROR " + err.Error() + "\n", Code: 1}
	if errors.As(err, &Misuse{}) {
		reply.Code = 2
	}
	errors.As(err, &reply.Lack)
	return reply
}

func (c *command) application(name string) (*state.Application, error) {
	if app := c.State.Applications[name]; app != nil {
		return app, nil
	}
	return nil, fmt.Errorf("application %q not found", name)
}

// UnitName matches a name such as web/0 or web/leader.
var UnitName = regexp.MustCompile(`^[a-z][a-z0-9-]*/(?:\d+|leader)$`)

// unit takes a name such as web/0 or web/leader.
func (c *command) unit(name string) (*state.Unit, error) {
	appName, which, _ := strings.Cut(name, "/")
	if app := c.State.Applications[appName]; app != nil {
		for _, u := range app.Units {
			if u.Name() == name || (which == "leader" && app.Leader == u) {
				return u, nil
			}
		}
	}
	if which == "leader" {
		return nil, fmt.Errorf("could not determine leader for %q", appName)
	}
	return nil, fmt.Errorf("unit %q not found", name)
}

// needsCode is an error for a stand-in.
func needsCode(app *state.Application, what string) error {
	if app.Charm.RunsCode() {
		return nil
	}
	return Lack(fmt.Sprintf("%s for %s, whose charm is a stand-in with no code", what, app.Name))
}
