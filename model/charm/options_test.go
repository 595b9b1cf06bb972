package charm_test

import (
	"testing"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/secret"
	check "github.com/squall/squall/sim/testdata/documenttest"
)

func TestSecretDefaultsAreMasked(t *testing.T) {
	c := load(t, files{"metadata.yaml": podspecMetadata, "config.yaml": `options:
  admin-password: {default: hunter2}
  api_key: {default: ""}
  token-lifetime: {type: int, default: 60}
  monkey: {default: "db://me:hunter2@host"}
`})
	masked := secret.StandIn("hunter2")
	check.Equal(t, c.Options, map[string]charm.Option{
		"admin-password": {Type: "string", Default: &masked}, "api_key": {Type: "string", Default: new("")},
		"token-lifetime": {Type: "int", Default: new("60")}, "monkey": {Type: "string", Default: new("db://me:" + masked + "@host")},
	})
}

func TestDefaultsAreReadAsJujuReadsThem(t *testing.T) {
	for declared, want := range map[string]string{
		"int, default: 0x10": "16", "int, default: 1_000": "1000", "int, default: 010": "8", `int, default: "010"`: "8",
		"int, default: 09": "09", "float, default: 1_0.50": "10.50", "float, default: 010": "8", "float, default: -.inf": "-inf",
		"boolean, default: t": "true", "boolean, default: Off": "false", "string, default: 010": "010",
	} {
		c := load(t, files{"metadata.yaml": "name: a", "config.yaml": "options: {a: {type: " + declared + "}}"})
		check.Equal(t, *c.Options["a"].Default, want)
	}
}

func TestCheckConfig(t *testing.T) {
	c := load(t, files{"metadata.yaml": "name: a", "config.yaml": "options: {debug: {type: boolean}, ratio: {type: float}}"})
	got, err := c.CheckConfig(map[string]string{"debug": "True", "ratio": "0.5"})
	check.OK(t, err)
	check.Equal(t, got, map[string]string{"debug": "true", "ratio": "0.5"})
	_, err = c.CheckConfig(map[string]string{"ratio": "half"})
	check.Problems(t, err, `option "ratio": expected float, got "half"`)
	_, err = c.CheckConfig(map[string]string{"debgu": "true"})
	check.Problems(t, err, `did you mean "debug"?`)
}
