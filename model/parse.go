package model

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/argument"
	"github.com/squall/squall/sim/document"
)

var aliases = map[string]Verb{
	"relate": Integrate, "add-relation": Integrate, "upgrade-charm": Refresh, "resolve": Resolved, "upgrade-juju": UpgradeModel,
	attachResource: Refresh,
}

// storageProvider is the only one from which a Kubernetes model can import.
const storageProvider = "kubernetes"

// attachResource is read as a refresh with --resource, which replaces the pods as it does.
const attachResource = "attach-resource"

// externalHostname is a setting of Juju's own, which it wants before expose.
const externalHostname = "juju-external-hostname"

// readOnly commands change nothing in the model, and are accepted because people paste them.
var readOnly = []string{
	"actions", "add-model", "bootstrap", "clouds", "constraints", "controllers", "debug-log", "export-bundle", "find", "get-constraints",
	"help", "info", "list-storage", "model-constraints", "models", "resources", "secrets",
	"show-application", "show-controller", "show-model", "show-secret", "show-status-log", "show-storage", "show-unit", "status",
	"storage", "storage-pools", "switch", "version", "wait-for", "whoami",
}

// ParseVerb returns the verb of this name, or of which this is another name.
func ParseVerb(name string) (Verb, error) {
	if verb, ok := aliases[name]; ok {
		return verb, nil
	}
	var names []string
	for _, verb := range Verbs() {
		if names = append(names, string(verb)); string(verb) == name {
			return verb, nil
		}
	}
	return "", errors.New(document.Unknown("juju command", name, names))
}

func parseAnyVerb(name string) (Verb, error) {
	if verb := Verb(name); verb == ModelConfig || verb == SetModelConstraints || verb.visits() {
		return verb, nil
	}
	return ParseVerb(name)
}

// ParseCommand reads the words that follow "juju". It returns no command for one that changes
// nothing, and several for one with several targets. The Charm of a Source is left for the caller to find.
func ParseCommand(words []string) ([]Command, error) {
	if len(words) == 0 {
		return nil, errors.New("juju needs a command, such as deploy")
	}
	if slices.Contains(readOnly, words[0]) || (Verb(words[0]) == ModelConfig && !setsModelConfig(words[1:])) {
		return nil, nil
	}
	verb, err := parseAnyVerb(words[0])
	if err != nil {
		return nil, err
	}
	p := &parser{Command: Command{Verb: verb}, flags: pflag.NewFlagSet(words[0], pflag.ContinueOnError)}
	p.defineFlags()
	commands, err := p.parse(words[1:])
	if err != nil {
		return nil, fmt.Errorf("juju %s: %w", words[0], err)
	}
	return commands, nil
}

type parser struct {
	Command
	flags                      *pflag.FlagSet
	settings, storage          []string
	units, applications        []string
	resources, constraintTexts []string
	model, switchTo            string
	constraints                charm.Constraints

	removeTrust, setsHostname, dryRun bool
}

func (p *parser) parse(words []string) ([]Command, error) {
	if err := p.flags.Parse(words); err != nil {
		return nil, argument.FlagError(p.flags, err)
	}
	args := p.flags.Args()
	form := forms[p.Verb]
	if p.flags.Name() == attachResource && len(args) != 2 {
		return nil, errors.New("expected APPLICATION NAME=IMAGE")
	}
	if p.flags.Name() == attachResource {
		args, p.resources = args[:1], args[1:]
	}
	if len(args) < form.least || (form.most >= 0 && len(args) > form.most) {
		return nil, fmt.Errorf("expected %s", form.usage)
	}
	if p.Verb.visits() {
		return p.parseVisit(args)
	}
	if i := slices.IndexFunc(args, func(arg string) bool { return arg == "" || arg[0] == '-' }); i == 0 || (i > 0 && p.Verb != Exec) {
		return nil, fmt.Errorf("expected %s, not %q", form.usage, args[i])
	}
	if p.Verb.NeedsCode() {
		return p.parseCharmCommand(args)
	}
	if slices.ContainsFunc(p.Attach, func(id string) bool { return !storagePattern.MatchString(id) }) {
		return nil, errors.New("--attach-storage takes storage, such as data/0")
	}
	var err error
	switch p.Verb {
	case RemoveApplication, RemoveStorage:
		commands := make([]Command, len(args))
		for i, target := range args {
			commands[i], commands[i].Target = p.Command, target
		}
		return commands, nil
	case ModelConfig, SetModelConstraints:
		return p.parseModelCommand(args)
	case DestroyModel:
		args = []string{""}
	case Deploy:
		p.Source, args = args[0], append(args[1:], "")
		err = errors.Join(p.parseStorage(), p.parseConstraints(strings.Join(p.constraintTexts, " ")), p.parseResources())
	case Refresh:
		err = errors.Join(p.parseStorage(), p.parseRefresh())
	case SetConstraints:
		err = p.parseConstraints(strings.Join(args[1:], " "))
	case ImportFilesystem:
		if args[0] != storageProvider {
			err = fmt.Errorf("a Kubernetes model imports only from the provider %s, not %q", storageProvider, args[0])
		}
		p.Other, args = args[2], args[1:]
	case UpgradeController, UpgradeModel:
		return p.parseUpgrade()
	case Config:
		if len(p.Reset)+len(p.ConfigFiles) == 0 && (len(args) == 1 || (len(args) == 2 && !strings.Contains(args[1], "="))) {
			return nil, nil
		}
		p.settings = args[1:]
	case Scale:
		if p.Units, err = strconv.Atoi(args[1]); err != nil {
			err = fmt.Errorf("the scale must be a whole number, not %q", args[1])
		}
	case RemoveUnit:
		if !p.flags.Changed("num-units") {
			err = errors.New("on Kubernetes units cannot be removed by name: give the application and --num-units")
		}
	case Trust:
		p.Trust = !p.removeTrust
	case Integrate, RemoveRelation:
		p.Other = args[1]
	}
	if p.Target = args[0]; err == nil && p.Units > charm.MaxUnits {
		err = fmt.Errorf("%d units are over the limit of %d", p.Units, charm.MaxUnits)
	}
	err = errors.Join(err, p.parseSettings())
	if p.Verb == Config && len(p.Config)+len(p.Reset)+len(p.ConfigFiles) == 0 {
		return nil, err
	}
	return []Command{p.Command}, err
}

var storagePattern = regexp.MustCompile(`^[a-zA-Z][\w-]*/\d+$`)

func (p *parser) parseConstraints(text string) (err error) {
	p.constraints, err = charm.ParseConstraints(text)
	p.Constraints = p.constraints.String()
	return err
}

func (p *parser) parseRefresh() error {
	if p.Source != "" && p.switchTo != "" {
		return errors.New("--switch and --path are mutually exclusive")
	}
	p.Source, p.Switch, p.SetsTrust = p.Source+p.switchTo, p.switchTo != "", p.flags.Changed("trust")
	return p.parseResources()
}

func (p *parser) parseUpgrade() ([]Command, error) {
	if p.Version != "" && !releasePattern.MatchString(p.Version) {
		return nil, fmt.Errorf("--agent-version takes a release, such as 3.6.14, not %q", p.Version)
	}
	if p.dryRun {
		return nil, nil
	}
	// That is how a controller was upgraded before 3.0.
	if p.model == "controller" || strings.HasSuffix(p.model, ":controller") {
		p.Verb = UpgradeController
	}
	return []Command{p.Command}, nil
}

// forms gives each verb's arguments. A negative most is no limit.
var forms = map[Verb]struct {
	least, most int
	usage       string
}{
	Deploy:            {1, 2, "CHARM [APPLICATION], or BUNDLE"},
	Config:            {1, -1, "APPLICATION KEY=VALUE..."},
	Scale:             {2, 2, "APPLICATION SCALE"},
	AddUnit:           {1, 1, "APPLICATION"},
	RemoveUnit:        {1, 1, "APPLICATION --num-units N"},
	Refresh:           {1, 1, "APPLICATION"},
	Trust:             {1, 1, "APPLICATION"},
	Integrate:         {2, 2, "APPLICATION[:ENDPOINT] APPLICATION[:ENDPOINT]"},
	RemoveRelation:    {2, 2, "APPLICATION[:ENDPOINT] APPLICATION[:ENDPOINT]"},
	RemoveApplication: {1, -1, "APPLICATION..."},
	RemoveStorage:     {1, -1, "STORAGE..., such as data/0"},
	DestroyModel:      {0, 1, "[MODEL]"},
	SetConstraints:    {2, -1, "APPLICATION NAME=VALUE..."},
	Expose:            {1, 1, "APPLICATION"},
	Unexpose:          {1, 1, "APPLICATION"},
	ImportFilesystem:  {3, 3, "kubernetes VOLUME STORE"},
	UpgradeController: {0, 0, "no argument, or --agent-version VERSION"},
	UpgradeModel:      {0, 0, "no argument, or --agent-version VERSION"},
	Run:               {2, -1, "UNIT ACTION [KEY=VALUE...]"},
	Exec:              {1, -1, "--unit UNIT -- COMMAND"},
	Resolved:          {1, 1, "UNIT"},
	AddSecret:         {2, -1, "NAME KEY=VALUE..."},
	UpdateSecret:      {1, -1, "NAME KEY=VALUE..."},
	GrantSecret:       {2, 2, "NAME APPLICATION"},
	RevokeSecret:      {2, 2, "NAME APPLICATION"},
	RemoveSecret:      {1, 1, "NAME"},

	ModelConfig:         {0, -1, "KEY=VALUE..."},
	SetModelConstraints: {1, -1, "NAME=VALUE..."},
	ssh:                 {2, -1, "[--container NAME] UNIT COMMAND"},
	scp:                 {1, 1, "[--container NAME] --text CONTENT UNIT:PATH"},
}

func (p *parser) parseSettings() error {
	for _, setting := range p.settings {
		key, value, ok := strings.Cut(setting, "=")
		if (!ok || key == "") && p.Verb.IsSecret() {
			return errors.New("expected KEY=VALUE")
		}
		if !ok || key == "" {
			return fmt.Errorf("expected KEY=VALUE, not %q", setting)
		}
		if key == externalHostname && !p.Verb.NeedsCode() {
			p.setsHostname = true
			continue
		}
		if p.Config == nil {
			p.Config = map[string]string{}
		}
		if _, repeated := p.Config[key]; repeated || slices.Contains(p.Reset, key) {
			return fmt.Errorf("the option %q is given twice", key)
		}
		p.Config[key] = value
	}
	return nil
}

func (p *parser) parseStorage() error {
	for _, given := range p.storage {
		store, text, ok := strings.Cut(given, "=")
		if !ok || store == "" {
			return fmt.Errorf("--storage takes STORE=DIRECTIVE, such as data=10G, not %q", given)
		}
		if _, repeated := p.Storage[store]; repeated {
			return fmt.Errorf("--storage %s is given twice", store)
		}
		directive, err := charm.ParseDirective(text)
		if err != nil {
			return fmt.Errorf("--storage %s: %w", store, err)
		}
		if p.Storage == nil {
			p.Storage = map[string]charm.Directive{}
		}
		p.Storage[store] = directive
	}
	return nil
}
