package fuzz

import (
	"path/filepath"
	"testing"

	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/suites/internal/blame"
)

func FuzzPasted(f *testing.F) {
	seed(f, "me@vm:~$ juju add-model m\n\x1b[1m❯\x1b[0m yes | juju deploy ./a_b.charm \\\n> --storage s=1G 2>&1\nERROR it's\n$ sudo reboot\n",
		"1. Run `juju deploy ch:a`\n2. wait\n```sh\njuju relate a:b webapp (why)\nkubectl -n m apply -f - <<E\nkind: $A\nE\n```\n",
		"#!/bin/sh\nA=(a b); f() { juju deploy \"${1:-c}\" -m x:y; }\nfor a in \"${A[@]}\" c{1..2}; do f $a || exit; done\n"+
			"until juju status; do sleep 1; done; if [ a ]; then sh -c 'juju refresh a --switch d'; fi\n",
		"juju deploy a\njuju wait-for model m --timeout 1m --query 'len(units) > 0 && forEach(units, u => startsWith(u.name, \"a\"))'\n",
		"version: 1\njuju: 2.7\nsteps: |\n  PS C:\\> juju deploy a --config b=\"$(c\" `\n  >> --trust\n  juju remove-storage d/0\n")
	name := filepath.Join(f.TempDir(), "steps.txt")
	f.Fuzz(func(t *testing.T, data []byte) {
		_, err := juju.ParseScenario(name, data, juju.Inputs{}, blame.CheckName)
		mustBeLocated(t, err)
	})
}
