package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
)

// This file holds the commands that set something of the model's own.

func (m *Model) planModelConfig(c Command) (func(), error) {
	for _, key := range state.FixedKeys {
		if _, sets := c.Config[key]; sets || slices.Contains(c.Reset, key) {
			return nil, fmt.Errorf("cannot change %s with model-config", key)
		}
	}
	if interval, sets := c.Config[state.HookIntervalKey]; sets {
		if _, err := time.ParseDuration(interval); err != nil {
			return nil, fmt.Errorf("invalid update status hook interval in model configuration: %w", err)
		}
	}
	return func() { m.state.ConfigureModel(c.Config, c.Reset) }, nil
}

// withModelConstraints adds those of the model's that a new application has none for.
func (m *Model) withModelConstraints(own string) string {
	if m.state.Constraints == "" {
		return own
	}
	fields := strings.Fields(own)
	for field := range strings.FieldsSeq(m.state.Constraints) {
		if name, _, _ := strings.Cut(field, "="); !strings.Contains(" "+own, " "+name+"=") {
			fields = append(fields, field)
		}
	}
	merged, err := charm.ParseConstraints(strings.Join(fields, " "))
	if err != nil {
		return own
	}
	return merged.String()
}
