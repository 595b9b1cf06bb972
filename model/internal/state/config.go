package state

import (
	"maps"
	"slices"
	"time"
)

// HookIntervalKey is the one key of the model's config that has an effect.
const HookIntervalKey = "update-status-hook-interval"

// FixedKeys are those that say which model it is.
var FixedKeys = []string{"agent-version", "name", "type", "uuid"}

// ConfigureModel sets some keys of the model's config, and returns others to their defaults.
func (s *State) ConfigureModel(set map[string]string, reset []string) {
	config := map[string]string{}
	maps.Copy(config, s.Config)
	maps.Copy(config, set)
	maps.DeleteFunc(config, func(key, _ string) bool { return slices.Contains(reset, key) })
	s.Config, s.HookInterval = config, 0
	if interval, err := time.ParseDuration(config[HookIntervalKey]); err == nil {
		s.HookInterval = min(max(interval, time.Second), 365*day)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Applications)) {
		s.Applications[name].Intent.Fire()
	}
}
