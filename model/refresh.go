package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/internal/state"
)

// errOtherStorage is Juju's answer: a StatefulSet's claim templates cannot change.
var errOtherStorage = errors.New("updating storage on a statefulset is not supported: deploy a new application")

func (m *Model) planRefresh(app *state.Application, c Command) (func(), error) {
	to := cmp.Or(c.Charm, app.Charm)
	config, configErr := to.CheckConfig(c.Config)
	return func() {
			st := m.state
			st.Refresh(app, to.WithResources(c.Resources), c.Channel)
			st.Configure(app, config, nil)
			app.Files = withFiles(app.Files, c.Resources)
			if c.SetsTrust {
				st.SetTrust(app, c.Trust)
			}
			for store, directive := range c.Storage {
				if directive.SizeMiB > 0 {
					app.Sizes[store] = directive.SizeMiB
				}
			}
		}, cmp.Or(checkRefresh(app, to, c.Switch), m.checkVersion(to), checkStores(to, c.Storage), checkResize(app, c.Storage),
			checkResources(to, c.Resources), configErr)
}

// checkRefresh refuses a charm that the application cannot move to.
func checkRefresh(app *state.Application, to *charm.Charm, switches bool) error {
	switch from := app.Charm; {
	case to == from:
		return nil
	case to.Name != from.Name && !switches:
		return fmt.Errorf("cannot refresh %q to %q", from.Name, to.Name)
	case !maps.Equal(to.Stores, from.Stores):
		return fmt.Errorf("the new charm declares other stores, and %w", errOtherStorage)
	case to.Sidecar != from.Sidecar || to.RunsCode() != from.RunsCode():
		return errors.New("a refresh between a podspec and a sidecar charm is not modelled, nor one that adds or takes away code")
	case to.WorkloadKind() != from.WorkloadKind() || to.Service != from.Service:
		return errors.New("the new charm's deployment info is different, and updating that is not supported: deploy a new application")
	}
	for _, r := range slices.Concat(app.Peers, app.Relations) {
		if name := r.Endpoint(app); to.Endpoints[name].Interface != app.Charm.Endpoints[name].Interface {
			return fmt.Errorf("cannot upgrade application %q: would break relation %q", app.Name, r.Ends[0].String()+" "+r.Ends[1].String())
		}
	}
	return nil
}

// checkResize allows a new size for the claims of a sidecar's later units, and no other change of a store.
func checkResize(app *state.Application, directives map[string]charm.Directive) error {
	for _, store := range slices.Sorted(maps.Keys(directives)) {
		asked := directives[store]
		otherPool := asked.Pool == "rootfs" || asked.Pool == "tmpfs"
		if !app.Charm.Sidecar || !app.HasClaims(store) || otherPool || (asked.Count != nil && *asked.Count == 0) {
			return fmt.Errorf("--storage %s: only the size of a sidecar charm's claims can change, and otherwise %w", store, errOtherStorage)
		}
	}
	return nil
}
