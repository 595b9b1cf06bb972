package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/charm"
)

// Verb is a juju command that changes the model.
type Verb string

// The verbs.
const (
	Deploy            Verb = "deploy"
	Config            Verb = "config"
	Scale             Verb = "scale-application"
	AddUnit           Verb = "add-unit"
	RemoveUnit        Verb = "remove-unit"
	Refresh           Verb = "refresh"
	Trust             Verb = "trust"
	Integrate         Verb = "integrate"
	RemoveRelation    Verb = "remove-relation"
	RemoveApplication Verb = "remove-application"
	RemoveStorage     Verb = "remove-storage"
	DestroyModel      Verb = "destroy-model"

	SetConstraints    Verb = "set-constraints"
	Expose            Verb = "expose"
	Unexpose          Verb = "unexpose"
	ImportFilesystem  Verb = "import-filesystem"
	UpgradeController Verb = "upgrade-controller"
	UpgradeModel      Verb = "upgrade-model"

	Run          Verb = "run"
	Exec         Verb = "exec"
	Resolved     Verb = "resolved"
	AddSecret    Verb = "add-secret"
	UpdateSecret Verb = "update-secret"
	GrantSecret  Verb = "grant-secret"
	RevokeSecret Verb = "revoke-secret"
	RemoveSecret Verb = "remove-secret"
)

// These are steps of scenarios, and no search gives them.
const (
	// Deprecated: it is exported only for Squall's own use.
	ModelConfig Verb = "model-config"
	// Deprecated: it is exported only for Squall's own use.
	SetModelConstraints Verb = "set-model-constraints"

	ssh Verb = "ssh"
	scp Verb = "scp"
)

// Verbs returns every verb that a search can explore with.
func Verbs() []Verb {
	return []Verb{
		Deploy, Config, Scale, AddUnit, RemoveUnit, Refresh, Trust, Integrate, RemoveRelation, RemoveApplication, RemoveStorage, DestroyModel,
		SetConstraints, Expose, Unexpose, ImportFilesystem, UpgradeController, UpgradeModel,
		Run, Exec, Resolved, AddSecret, UpdateSecret, GrantSecret, RevokeSecret, RemoveSecret,
	}
}

// Command is one juju command. One that is accepted is published to the trace.
type Command struct {
	Verb Verb
	// Target is the application, the unit, the storage instance, the volume, the secret, or the first end of a relation.
	Target string
	// Other is the second end of a relation, an action, a line of shell, the application that may read a secret,
	// or the store that a volume is imported for.
	Other string

	// Source is what deploy, refresh --path or refresh --switch was given, and Charm what that turned out to be.
	Source string
	Charm  *charm.Charm

	// Units is a scale, or a number of units to add or remove.
	Units int
	// Config holds options, an action's parameters, or a secret's content.
	Config  map[string]string
	Reset   []string
	Storage map[string]charm.Directive
	Channel string
	Trust   bool
	// Switch lets a refresh go to a charm of another name. SetsTrust says that it was given --trust.
	Switch, SetsTrust bool
	// Constraints is text that [charm.ParseConstraints] reads.
	Constraints string
	// Resources holds what a deploy or a refresh supplies, by name.
	Resources map[string]string
	// Attach holds the storage instances for a new unit.
	Attach []string
	// Version is the one to upgrade to. Once the command is accepted, it is never empty.
	Version string

	Force, NoWait, DestroyStorage, NoRetry bool
	// ReleaseStorage has Juju forget storage, and keep its data.
	ReleaseStorage bool

	// Overlays are for a deploy whose source is a bundle.
	Overlays []string
	// ConfigFiles hold more options. The caller reads them into Config.
	ConfigFiles []string

	secret secretChange
	// container is the one that ssh or scp goes to.
	container string
}

// Type implements sim.Fact.
func (Command) Type() string { return "accepted" }

// IsProgress implements sim.Progress.
func (Command) IsProgress() bool { return true }

func (c Command) String() string { return "juju " + strings.Join(c.Words(), " ") }

// Words returns the arguments that [ParseCommand] reads as this command.
func (c Command) Words() []string {
	words := []string{string(c.Verb)}
	add := func(wanted bool, more ...string) {
		if wanted {
			words = append(words, more...)
		}
	}
	if c.Verb.visits() {
		return c.visitWords()
	}
	if c.Verb == Exec {
		add(strings.Contains(c.Target, "/"), "--unit")
		add(!strings.Contains(c.Target, "/"), "--application")
		return append(words, c.Target, "--", c.Other)
	}
	units := strconv.Itoa(c.Units)
	add(c.Verb == Deploy, c.Source)
	add(c.Verb == ImportFilesystem, storageProvider)
	add(c.Target != "" && (c.Verb != Deploy || c.Charm == nil || c.Target != c.Charm.Name), c.Target)
	add(c.Other != "", c.Other)
	add(c.Verb == Scale, units)
	add((c.Verb == Deploy || c.Verb == AddUnit) && c.Units != 1, "-n", units)
	add(c.Verb == RemoveUnit, "--num-units", units)
	for _, key := range slices.Sorted(maps.Keys(c.Config)) {
		add(c.Verb == Deploy || c.Verb == Refresh, "--config")
		add(true, key+"="+c.Config[key])
	}
	for _, file := range c.ConfigFiles {
		add(c.Verb == Config, "--file", file)
		add(c.Verb != Config, "--config", file)
	}
	add(len(c.Reset) > 0, "--reset", strings.Join(c.Reset, ","))
	for _, store := range slices.Sorted(maps.Keys(c.Storage)) {
		add(true, "--storage", store+"="+c.Storage[store].String())
	}
	for _, name := range slices.Sorted(maps.Keys(c.Resources)) {
		add(true, "--resource", name+"="+c.Resources[name])
	}
	for _, overlay := range c.Overlays {
		add(true, "--overlay", overlay)
	}
	add(c.Verb == Refresh && c.Source != "" && !c.Switch, "--path", c.Source)
	add(c.Switch, "--switch", c.Source)
	add(c.Verb == SetConstraints || c.Verb == SetModelConstraints, cmp.Or(c.Constraints, "mem="))
	add(c.Verb == Deploy && c.Constraints != "", "--constraints", c.Constraints)
	add(len(c.Attach) > 0, "--attach-storage", strings.Join(c.Attach, ","))
	add(c.Version != "", "--agent-version", c.Version)
	add(c.SetsTrust, "--trust="+strconv.FormatBool(c.Trust))
	add(c.NoRetry, "--no-retry")
	add(c.Channel != "", "--channel", c.Channel)
	add(c.Verb == Deploy && c.Trust, "--trust")
	add(c.Verb == Trust && !c.Trust, "--remove")
	add(c.DestroyStorage, "--destroy-storage")
	add(c.ReleaseStorage && c.Verb == RemoveStorage, "--no-destroy")
	add(c.ReleaseStorage && c.Verb == DestroyModel, "--release-storage")
	add(c.Force, "--force")
	add(c.NoWait, "--no-wait")
	return append(words, c.secret.words()...)
}

// ScaleAfter returns the scale that the command asks for, given the one before it.
func (c Command) ScaleAfter(before int) int {
	switch c.Verb {
	case Deploy, Scale:
		return c.Units
	case AddUnit:
		return before + c.Units
	case RemoveUnit:
		return before - c.Units
	}
	return before
}

// BundleCommands returns the commands that deploy a bundle.
func BundleCommands(b *charm.Bundle) []Command {
	var commands []Command
	for _, app := range b.Applications {
		commands = append(commands, Command{
			Verb: Deploy, Target: app.Name, Source: app.Charm.Name, Charm: app.Charm,
			Units: app.Scale, Config: app.Config, Storage: app.Storage, Channel: app.Channel, Trust: app.Trust,
			Constraints: app.Constraints,
		})
		if app.Expose {
			commands = append(commands, Command{Verb: Expose, Target: app.Name})
		}
	}
	for _, ends := range b.Relations {
		commands = append(commands, Command{Verb: Integrate, Target: ends[0], Other: ends[1]})
	}
	return commands
}
