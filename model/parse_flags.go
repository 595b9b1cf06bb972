package model

import (
	"io"
	"path"
	"strings"
)

// defineFlags gives no field to a flag that makes no difference to the model. Those that would to Juju are in idleFlags.
func (p *parser) defineFlags() {
	f := p.flags
	f.SetOutput(io.Discard)
	f.StringVarP(&p.model, "model", "m", "", "")
	p.accept("debug", "verbose", "show-log")
	p.defineCharmFlags()
	switch p.Verb {
	case Deploy:
		p.defineSourceFlags()
		p.defineUnitFlags()
		f.StringArrayVar(&p.Overlays, "overlay", nil, "")
		f.StringArrayVar(&p.constraintTexts, "constraints", nil, "")
		p.acceptValues("to", "device", "map-machines")
	case Refresh:
		p.defineSourceFlags()
		f.StringVar(&p.Source, "path", "", "")
		f.StringVar(&p.switchTo, "switch", "", "")
		p.accept("force-units", "force-base", "force-series")
	case Config:
		f.StringArrayVar(&p.ConfigFiles, "file", nil, "")
		p.defineReset()
	case ModelConfig:
		p.defineReset()
		p.acceptValues("file", "format")
		p.accept("ignore-read-only-fields")
	case ssh, scp:
		p.defineVisitFlags()
	case AddUnit:
		p.defineUnitFlags()
	case RemoveUnit:
		f.IntVarP(&p.Units, "num-units", "n", 0, "")
		p.accept("no-prompt", "force", "no-wait", "destroy-storage")
	case Integrate:
		p.acceptValues("via")
	case Trust:
		f.BoolVar(&p.removeTrust, "remove", false, "")
		f.String("scope", "", "")
	case Expose, Unexpose:
		p.acceptValues("endpoints", "to-cidrs", "to-spaces")
	case RemoveRelation, ImportFilesystem:
		f.BoolVar(&p.Force, "force", false, "")
	case RemoveStorage:
		f.BoolVar(&p.Force, "force", false, "")
		f.BoolVar(&p.ReleaseStorage, "no-destroy", false, "")
	case RemoveApplication:
		p.defineRemovalFlags()
	case DestroyModel:
		p.defineRemovalFlags()
		f.BoolVar(&p.ReleaseStorage, "release-storage", false, "")
		f.StringP("timeout", "t", "", "")
	case UpgradeController, UpgradeModel:
		f.StringVar(&p.Version, "agent-version", "", "")
		f.BoolVar(&p.dryRun, "dry-run", false, "")
		f.StringP("controller", "c", "", "")
		f.BoolP("yes", "y", false, "")
		p.accept("build-agent", "ignore-agent-versions", "reset-previous-upgrade")
		p.acceptValues("agent-stream", "timeout")
	}
}

// defineSourceFlags is for the commands that take a charm, with its settings.
func (p *parser) defineSourceFlags() {
	f := p.flags
	f.BoolVar(&p.Trust, "trust", false, "")
	f.Func("config", "", func(given string) error {
		if extension := path.Ext(given); !strings.Contains(given, "=") && (extension == ".yaml" || extension == ".yml") {
			p.ConfigFiles = append(p.ConfigFiles, given)
		} else {
			p.settings = append(p.settings, given)
		}
		return nil
	})
	f.StringArrayVar(&p.storage, "storage", nil, "")
	f.StringVar(&p.Channel, "channel", "", "")
	f.Int("revision", 0, "")
	f.StringArrayVar(&p.resources, "resource", nil, "")
	p.acceptValues("base", "series", "bind")
	p.accept("force")
}

func (p *parser) defineUnitFlags() {
	p.flags.IntVarP(&p.Units, "num-units", "n", 1, "")
	p.flags.StringSliceVar(&p.Attach, "attach-storage", nil, "")
}

func (p *parser) defineRemovalFlags() {
	f := p.flags
	f.BoolVar(&p.Force, "force", false, "")
	f.BoolVar(&p.NoWait, "no-wait", false, "")
	f.BoolVar(&p.DestroyStorage, "destroy-storage", false, "")
	f.BoolP("yes", "y", false, "")
	p.accept("no-prompt")
}

func (p *parser) accept(switches ...string) {
	for _, name := range switches {
		p.flags.Bool(name, false, "")
	}
}

func (p *parser) acceptValues(names ...string) {
	for _, name := range names {
		p.flags.StringArray(name, nil, "")
	}
}
