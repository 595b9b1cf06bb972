package model_test

import (
	"strings"
	"testing"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestParseCommandAndWords(t *testing.T) {
	for line, want := range map[string][]model.Command{
		"status --format json": nil,
		"config web":           nil,
		"config web port":      nil,
		"deploy web":           {{Verb: model.Deploy, Source: "web", Units: 1}},
		"deploy -m test ./web shop -n0 --trust --channel=edge --config a=b=c --config d= --storage data=fast,2,1G": {{
			Verb: model.Deploy, Source: "./web", Target: "shop", Trust: true, Channel: "edge", Config: map[string]string{"a": "b=c", "d": ""},
			Storage: map[string]charm.Directive{"data": {Pool: "fast", Count: new(2), SizeMiB: 1024}},
		}},
		"deploy b.yaml --overlay x.yaml --overlay y.yaml": {{Verb: model.Deploy, Source: "b.yaml", Units: 1, Overlays: []string{"x.yaml", "y.yaml"}}},
		"config web a=1 --reset b,c --reset d":            {{Verb: model.Config, Target: "web", Config: map[string]string{"a": "1"}, Reset: []string{"b", "c", "d"}}},
		"scale-application web 0":                         {{Verb: model.Scale, Target: "web"}},
		"add-unit web":                                    {{Verb: model.AddUnit, Target: "web", Units: 1}},
		"add-unit web -n 3":                               {{Verb: model.AddUnit, Target: "web", Units: 3}},
		"remove-unit web --num-units 2":                   {{Verb: model.RemoveUnit, Target: "web", Units: 2}},
		"upgrade-charm web --channel edge":                {{Verb: model.Refresh, Target: "web", Channel: "edge"}},
		"trust web --scope=cluster":                       {{Verb: model.Trust, Target: "web", Trust: true}},
		"trust web --remove":                              {{Verb: model.Trust, Target: "web"}},
		"relate web:db pg":                                {{Verb: model.Integrate, Target: "web:db", Other: "pg"}},
		"remove-relation web pg --force":                  {{Verb: model.RemoveRelation, Target: "web", Other: "pg", Force: true}},
		"remove-storage data/0":                           {{Verb: model.RemoveStorage, Target: "data/0"}},
		"destroy-model test -y --destroy-storage":         {{Verb: model.DestroyModel, DestroyStorage: true}},
		"destroy-model --release-storage -t 5m":           {{Verb: model.DestroyModel, ReleaseStorage: true}},
		"remove-storage data/0 --no-destroy":              {{Verb: model.RemoveStorage, Target: "data/0", ReleaseStorage: true}},
		"import-filesystem kubernetes pv-1 data --force":  {{Verb: model.ImportFilesystem, Target: "pv-1", Other: "data", Force: true}},
		"add-unit web --attach-storage data/1,logs/2":     {{Verb: model.AddUnit, Target: "web", Units: 1, Attach: []string{"data/1", "logs/2"}}},
		"deploy web --constraints mem=1.5G":               {{Verb: model.Deploy, Source: "web", Units: 1, Constraints: "mem=1536M"}},
		"set-constraints web mem=1G arch=amd64":           {{Verb: model.SetConstraints, Target: "web", Constraints: "arch=amd64 mem=1024M"}},
		"set-constraints web mem=":                        {{Verb: model.SetConstraints, Target: "web"}},
		"expose web --to-cidrs 10.0.0.0/8":                {{Verb: model.Expose, Target: "web"}},
		"config web juju-external-hostname=a.example":     nil,
		"upgrade-controller --agent-version 3.6.14":       {{Verb: model.UpgradeController, Version: "3.6.14"}},
		"upgrade-juju -m k8s:controller":                  {{Verb: model.UpgradeController}},
		"config web --file a.yaml":                        {{Verb: model.Config, Target: "web", ConfigFiles: []string{"a.yaml"}}},
		"deploy web --config a.yml --force":               {{Verb: model.Deploy, Source: "web", Units: 1, ConfigFiles: []string{"a.yml"}}},
		"upgrade-model --dry-run":                         nil,
		"attach-resource web image=a:1":                   {{Verb: model.Refresh, Target: "web", Resources: map[string]string{"image": "supplied"}}},
		"refresh web --switch other --trust=false --config a=1 --storage data=2G": {{
			Verb: model.Refresh, Target: "web", Source: "other", Switch: true, SetsTrust: true, Config: map[string]string{"a": "1"},
			Storage: map[string]charm.Directive{"data": {SizeMiB: 2048}},
		}},
		"remove-application a b --force --no-wait --no-prompt": {
			{Verb: model.RemoveApplication, Target: "a", Force: true, NoWait: true}, {Verb: model.RemoveApplication, Target: "b", Force: true, NoWait: true},
		},
	} {
		t.Run(line, func(t *testing.T) {
			got, err := model.ParseCommand(strings.Fields(line))
			check.OK(t, err)
			check.Equal(t, got, want)
			for _, command := range got {
				again, err := model.ParseCommand(command.Words())
				check.OK(t, err)
				check.Equal(t, again, []model.Command{command})
			}
		})
	}
}

func TestParseCommandRefuses(t *testing.T) {
	for line, want := range map[string]string{
		"":                                       "juju needs a command",
		"depoly web":                             `did you mean "deploy"?`,
		"deploy":                                 "juju deploy: expected CHARM",
		"deploy web --trsut":                     `unknown flag "--trsut"; did you mean "--trust"?`,
		"deploy web --help":                      "--help is not accepted",
		"deploy web -n 50001":                    "over the limit of 50000",
		"deploy web --config a.conf":             `expected KEY=VALUE, not "a.conf"`,
		"deploy web --storage 10G":               "--storage takes STORE=DIRECTIVE",
		"deploy web --storage a=1Gi":             `--storage a: "1Gi" is not a size`,
		"deploy web --storage a=1 --storage a=2": "--storage a is given twice",
		"config web a=1 a=2":                     `the option "a" is given twice`,
		"config web a=1 --reset a":               `the option "a" is given twice`,
		"config web --reset a,":                  "expected the names of options",
		"scale-application web two":              `must be a whole number, not "two"`,
		"scale-application -- web -1":            `not "-1"`,
		"remove-unit web/0":                      "cannot be removed by name",
		"deploy web --constraints memory=1G":     `unknown constraint "memory"`,
		"deploy web --constraints mem=1Gi":       `the constraint mem: "1Gi" is not a size`,
		"set-constraints web cpu-power=0.5":      "not a whole number of millicores",
		"set-constraints web mem=1E":             "more than any machine has",
		"set-constraints web mem=1G mem=2G":      "mem is given twice",
		"deploy web --attach-storage data":       "takes storage, such as data/0",
		"refresh web --path a --switch b":        "mutually exclusive",
		"import-filesystem ebs vol-1 data":       `only from the provider kubernetes, not "ebs"`,
		"upgrade-model --agent-version 3.6":      "takes a release",
		"integrate web":                          "expected APPLICATION[:ENDPOINT]",
	} {
		t.Run(line, func(t *testing.T) {
			_, err := model.ParseCommand(strings.Fields(line))
			check.Problems(t, err, want)
		})
	}
}

func TestWordsNameTheApplicationOnlyIfItsCharmDoesNot(t *testing.T) {
	command := model.Command{Verb: model.Deploy, Source: "./src", Target: "web", Charm: &charm.Charm{Name: "web"}, Units: 1}
	check.Equal(t, command.String(), "juju deploy ./src")
	command.Target = "shop"
	check.Equal(t, command.String(), "juju deploy ./src shop")
}

func TestWhatHasNoEffectIsSaid(t *testing.T) {
	for line, want := range map[string]string{
		"deploy web --constraints zones=a":       "the constraint zones is not modelled",
		"expose web --endpoints db":              "--endpoints is not modelled",
		"config web juju-external-hostname=a":    "juju-external-hostname is not modelled",
		"remove-unit web -n 1 --destroy-storage": "use remove-storage",
		"set-model-constraints cores=2":          "the constraint cores is not modelled",
		"model-config logging-config=a":          "logging-config is not modelled",
		"attach-resource web image=a:1":          "the charm's own images are used",
		"upgrade-controller --agent-stream=ga":   "--agent-stream is not modelled",
	} {
		if got := model.NotModelled(strings.Fields(line)); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
	check.Equal(t, model.NotModelled(strings.Fields("deploy web --constraints mem=1G")), nil)
}
