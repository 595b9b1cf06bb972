package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/shell"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/properties/report"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/suites/internal/live"
	"github.com/squall/squall/suites/internal/wire"
)

// flagsVariable holds Squall's own flags, for a caller that can only give Juju's.
const flagsVariable = "SQUALL_JUJU_FLAGS"

// exitCode is that of a program that Squall has stood in for, which has said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

// jujuCall is one call of squall juju.
type jujuCall struct {
	shared
	kind           wire.Kind
	assume, faults []string
	owner          int
	// These are for the server.
	serves, alone  bool
	server, remove string
}

// Arguments returns those for [Main]. A binary that has the name of a program which it stands in for acts as that.
func Arguments(argv []string) []string {
	switch name := filepath.Base(argv[0]); wire.Kind(name) {
	case wire.Juju:
		return append([]string{name}, argv[1:]...)
	case wire.Kubectl, wire.Charmcraft:
		return append([]string{string(wire.Juju), "--as", name, "--"}, argv[1:]...)
	}
	return argv[1:]
}

func jujuCommand() *cobra.Command {
	j := &jujuCall{}
	cmd := &cobra.Command{
		Use:   "juju [flags] COMMAND [ARGS...]",
		Short: "Stand in for the juju command, on models that live between calls",
		Long: "Stands in for the juju command. Charms run their own code, and the invariants watch. The models last until they\n" +
			"are destroyed, or the shell or program that called first ends. No real controller is ever reached.\n" +
			"The flags below go before COMMAND, or in $" + flagsVariable + ". A binary named juju acts as squall juju.",
		Example: "  squall juju add-model dev\n" +
			"  squall juju deploy ./my-charm --resource image=example\n" +
			"  squall juju --charms ./charms deploy postgresql-k8s\n" +
			"  squall juju status\n" +
			"  squall juju destroy-model dev --destroy-storage   # exits with 1 if an invariant has broken",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			words, err := j.parse(args)
			switch {
			case errors.Is(err, pflag.ErrHelp):
				return cmd.Help()
			case err != nil:
				return err
			case j.serves:
				return j.serve(cmd.Context())
			}
			return j.ask(cmd.Context(), words)
		},
	}
	j.cmd = cmd
	f := cmd.Flags()
	f.StringArrayVar(&j.inputs.Charms, "charms", nil, "a `folder` in which to find charms by name; may be repeated, and added by any call")
	f.StringSliceVar(&j.assume, "assume", nil, "`charms` that are not at hand, for which a stand-in may be deployed; may be added by any call")
	f.StringVar(&j.inputs.Hints, "hints", "", "a `file` of squall.yaml entries by charm name")
	f.StringVar(&j.inputs.Venv, "venv", "", "the `folder` of the charms' Python environment (default: each one's own, built once)")
	f.BoolVar(&j.inputs.CharmCode, "charm-code", true, "run the charms' own code, in a sandbox")
	f.StringVar(&j.knownFile, "known", "", "a `file` of accepted violations, which are listed but fail nothing")
	f.StringVar(&j.inputs.Juju, "juju", "", "a `version` of Juju, such as 3.6 or 3.6.14: switches its known defects on")
	f.StringSliceVar(&j.defects, "defects", nil, "defects to switch on, or none (see squall list defects)")
	f.Uint64Var(&j.seed, "seed", 0, "the seed that decides everything (default: random)")
	f.StringVar(&j.out, "out", ".squall", "the `folder` to save failures in")
	f.IntVar(&j.owner, "owner", 0, "the `id` of the process that the models end with (default: the caller)")
	j.defineFailOn(cmd)
	// The rest are for the pytest plugin, and for Squall itself.
	f.StringSliceVar(&j.faults, "faults", nil, "")
	f.BoolVar(&j.serves, "serve", false, "")
	f.BoolVar(&j.alone, "alone", false, "")
	f.StringVar(&j.server, "server", "", "")
	f.StringVar(&j.remove, "remove", "", "")
	f.StringVar((*string)(&j.kind), "as", string(wire.Juju), "")
	for _, name := range []string{"faults", "serve", "alone", "server", "remove", "as"} {
		_ = f.MarkHidden(name) // The flag exists.
	}
	return cmd
}

// parse takes Squall's own flags, and returns the words of the command.
func (j *jujuCall) parse(args []string) ([]string, error) {
	f := j.cmd.Flags()
	f.SetInterspersed(false)
	f.SetOutput(io.Discard)
	// A server has been given all that its first client had.
	if !slices.Contains(args, "--serve") {
		standing, err := shell.Fields(os.Getenv(flagsVariable), nil)
		if err = errors.Join(err, f.Parse(standing)); err != nil || f.NArg() > 0 {
			return nil, fmt.Errorf("$%s must hold only flags of squall juju: %w", flagsVariable, errors.Join(err, errors.New(strings.Join(f.Args(), " "))))
		}
	}
	if len(args) == 1 && args[0] == "--version" {
		args = []string{"version"}
	}
	if err := f.Parse(ownFlagsFirst(args)); err != nil {
		return nil, argument.FlagError(f, err)
	}
	words := f.Args()
	if asksForHelp := j.given("help") || len(words) == 0 || words[0] == "help"; asksForHelp && !j.serves && j.kind == wire.Juju {
		return nil, pflag.ErrHelp
	}
	return words, wire.Supported()
}

// ownFlagsFirst moves those that say where charms are from among a command's own, where people will write them.
// It also drops the flags that only make the real client talk.
func ownFlagsFirst(args []string) []string {
	var own, rest []string
	for i := 0; i < len(args); i++ {
		flag, _, joined := strings.Cut(args[i], "=")
		switch {
		case flag == "--" || flag == "ssh" || flag == "exec":
			return slices.Concat(own, rest, args[i:])
		case len(rest) == 0 && slices.Contains(live.LogFlags, flag):
		case flag != "--charms" && flag != "--assume":
			rest = append(rest, args[i])
		case joined || i+1 == len(args):
			own = append(own, args[i])
		default:
			own, i = append(own, args[i], args[i+1]), i+1
		}
	}
	return append(own, rest...)
}

// options checks the flags.
func (j *jujuCall) options() (live.Options, error) {
	choice, choiceErr := j.choice()
	allowed, faultsErr := chosen(j.faults, faults.All(), faults.Find)
	// Each failure gets a new folder inside --out, so that may hold those of earlier sessions.
	var outErr error
	if info, err := os.Stat(j.out); j.out != "" && (err != nil || !info.IsDir()) {
		outErr = report.CheckFolder(j.out)
	}
	if err := errors.Join(j.validateVerdictFlags(), outErr, choiceErr, faultsErr); err != nil {
		return live.Options{}, err
	}
	return live.Options{
		Controller: juju.ControllerOptions{Inputs: j.inputs, Assume: j.assume, Faults: allowed, Known: j.known, Seed: j.seed},
		Setup:      choice.For(juju.Wanted{}), Out: j.out, OnlyCharms: j.failOn == "charm", Alone: j.alone, Flags: j.fixedFlags(),
	}, nil
}

// fixedFlags returns those that were given, and cannot change while there are models. Paths hold in any folder.
func (j *jujuCall) fixedFlags() (flags []string) {
	j.cmd.Flags().Visit(func(f *pflag.Flag) {
		value := f.Value.String()
		switch f.Name {
		case "hints", "venv", "known", "out":
			value = absolute(value)
		case "defects":
			value = strings.Join(j.defects, ",")
		case "charm-code", "juju", "seed", "fail-on":
		default:
			return
		}
		flags = append(flags, "--"+f.Name+"="+value)
	})
	return flags
}

func absolute(path string) string {
	whole, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return whole
}
