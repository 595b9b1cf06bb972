package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim/document"
)

// modelDefaults holds the keys that Juju knows. A default of true or false makes a key one of truth values.
var modelDefaults = func() map[string]string {
	defaults := map[string]string{
		state.HookIntervalKey: "5m", "automatically-retry-hooks": "true", "logging-config": "<root>=INFO",
		"agent-stream": "released", "charmhub-url": "https://api.charmhub.io", "default-space": "", "development": "false",
		"disable-network-management": "false", "disable-telemetry": "false", "enable-os-refresh-update": "true",
		"enable-os-upgrade": "true", "firewall-mode": "instance", "ignore-machine-addresses": "false", "image-stream": "released",
		"juju-no-proxy": "127.0.0.1,localhost,::1", "no-proxy": "127.0.0.1,localhost,::1", "logforward-enabled": "false",
		"max-action-results-age": "336h", "max-action-results-size": "5G", "max-status-history-age": "336h",
		"max-status-history-size": "5G", "mode": "requires-prompts", "provisioner-harvest-mode": "destroyed", "proxy-ssh": "false",
		"saas-ingress-allow": "0.0.0.0/0,::/0", "secret-backend": "auto", "ssh-allow": "0.0.0.0/0,::/0",
		"ssl-hostname-verification": "true", "test-mode": "false", "transmit-vendor-metrics": "true",
	}
	for key := range strings.FieldsSeq(`agent-metadata-url apt-ftp-proxy apt-http-proxy apt-https-proxy apt-mirror apt-no-proxy
		backup-dir cloudinit-userdata default-base egress-subnets ftp-proxy http-proxy https-proxy image-metadata-url juju-ftp-proxy
		juju-http-proxy juju-https-proxy logging-output operator-storage resource-tags snap-http-proxy snap-https-proxy
		snap-store-assertions snap-store-proxy snap-store-proxy-url workload-storage`) {
		defaults[key] = ""
	}
	return defaults
}()

func holdsTruth(key string) bool {
	return modelDefaults[key] == "true" || modelDefaults[key] == "false"
}

// modelSetting has capitals in JSON, as in Juju.
type modelSetting struct {
	Value  json.RawMessage
	Source string
}

type modelSettingYAML struct {
	Value  json.RawMessage `json:"value"`
	Source string          `json:"source"`
}

func (c *command) modelSettings() map[string]modelSetting {
	all := map[string]modelSetting{}
	add := func(source string, values map[string]string) {
		for key, value := range values {
			all[key] = modelSetting{raw(value), source}
			if holdsTruth(key) {
				all[key] = modelSetting{typedAs("boolean", value), source}
			}
		}
	}
	add("default", modelDefaults)
	add("model", c.State.Config)
	add("model", map[string]string{"name": c.caller.Model, "uuid": c.caller.UUID, "type": cloud, "agent-version": c.caller.Version})
	return all
}

func modelKeysIn(root document.Node, into map[string]string) {
	for key, value := range root.All() {
		if value.Has("value") {
			value = value.Get("value")
		}
		into[key] = value.Canonical()
	}
}

func (c *command) modelConfig() (Call, error) {
	c.prints(tabular)
	c.values("file", "reset")
	c.switches("ignore-read-only-fields")
	args, err := c.parse(-1)
	if err != nil {
		return Call{}, err
	}
	r, err := c.readRequest(args, modelKeysIn)
	all := c.modelSettings()
	found, known := all[r.key]
	switch {
	case err != nil:
		return Call{}, err
	case r.changes() || c.Changed("file"):
		return c.setModelConfig(r, all)
	case r.key != "" && !known:
		return Call{}, fmt.Errorf("%q is not a key of the currently targeted model: %q", r.key, c.caller.Controller+":admin/"+c.caller.Model)
	case r.key != "" && c.format == tabular:
		return c.print(plain(found.Value) + "\n")
	case r.key != "":
		all = map[string]modelSetting{r.key: found}
	}
	rows, lowered := table{{"Attribute", "From", "Value"}}, map[string]modelSettingYAML{}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		rows.add(key, all[key].Source, strings.TrimSpace(encode(asYAML, all[key].Value)))
		lowered[key] = modelSettingYAML(all[key])
	}
	switch c.format {
	case asJSON:
		return c.print(encode(asJSON, all))
	case asYAML:
		return c.print(encode(asYAML, lowered))
	}
	return c.print(rows.String())
}

func (c *command) setModelConfig(r request, now map[string]modelSetting) (Call, error) {
	if c.isOn("ignore-read-only-fields") {
		maps.DeleteFunc(r.set, func(key, _ string) bool { return slices.Contains(state.FixedKeys, key) })
	}
	var warnings string
	for _, key := range slices.Sorted(maps.Keys(r.set)) {
		if _, err := strconv.ParseBool(r.set[key]); err != nil && holdsTruth(key) {
			return Call{}, fmt.Errorf("%s: expected bool, got string(%q)", key, r.set[key])
		}
		if _, known := now[key]; !known {
			warnings += fmt.Sprintf("WARNING key %q is not defined in the current model configuration: possible misspelling\n", key)
		}
	}
	if !r.changes() {
		return c.print("")
	}
	return c.change(func() Reply { return Reply{Stderr: warnings} }, c.step(r.words()))
}
