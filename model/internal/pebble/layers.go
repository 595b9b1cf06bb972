package pebble

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"regexp"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// Plan returns the combined plan as YAML.
func (s *Server) Plan() string { return s.planText }

func (s *Server) getPlan(r request) reply {
	if format := r.query.Get("format"); format != "yaml" {
		return badRequest("invalid format %q", format)
	}
	return success(s.planText)
}

func (s *Server) addLayer(r request) reply {
	var body struct {
		Action, Label, Format, Layer string
		Combine, Inner               bool
	}
	switch err := decode(r.Body, &body); {
	case err != nil:
		return badBody(err)
	case body.Action != "add":
		return badAction(body.Action)
	case body.Label == "":
		return badRequest("label must be set")
	case body.Format != "yaml":
		return badRequest("invalid format %q", body.Format)
	}
	layer, err := s.parseLayer(body.Label, []byte(body.Layer))
	if err != nil {
		return badRequest("cannot parse layer YAML: %v", err)
	}
	err = s.layers.Add(layer, body.Combine, body.Inner)
	if errors.Is(err, plan.ErrInner) {
		return failure(http.StatusInternalServerError, "%v", err)
	}
	if err != nil {
		for name, service := range plan.Sorted(layer.Services) {
			if service.Override == "merge" && service.Command == "" && s.layers.Plan.Services[name] == nil {
				s.options.Workload.Unplanned(name, true)
			}
		}
		return badRequest("%v", err)
	}
	s.planChanged()
	return success(true)
}

func (s *Server) parseLayer(label string, text []byte) (*plan.Layer, error) {
	return plan.Parse(label, text, func(c plan.Context) error {
		_, err := s.owner(c)
		return err
	})
}

func (s *Server) owner(c plan.Context) (*disk.Owner, error) {
	return s.disk.Owner(disk.Who{UserID: c.UserID, User: c.User, GroupID: c.GroupID, Group: c.Group})
}

func (s *Server) planChanged() {
	s.planText = plan.YAML(&s.layers.Plan)
	s.updateServices()
	s.updateChecks()
}

func (s *Server) loadLayers() error {
	layers, err := s.readLayers("/var/lib/pebble/default/layers", "")
	if err == nil {
		s.layers, err = plan.Load(layers)
	}
	return err
}

var layerName = regexp.MustCompile(`^(\d{3})-([a-z](?:-?[a-z\d]){2,})\.(?:yaml|d)$`)

// readLayers reads a folder of layers. The top one, whose group is "", may have a folder for each group.
func (s *Server) readLayers(name, group string) ([]*plan.Layer, error) {
	folder, _ := s.disk.Stat(name)
	if !folder.IsFolder() {
		return nil, nil
	}
	var layers []*plan.Layer
	taken := map[string]bool{}
	for _, child := range folder.Names() {
		if path.Ext(child) != ".yaml" && path.Ext(child) != ".d" {
			continue
		}
		match := layerName.FindStringSubmatch(child)
		e, err := s.disk.Stat(path.Join(name, child))
		switch {
		case err != nil:
			return nil, fmt.Errorf("stat %s: %w", path.Join(name, child), err)
		case match == nil:
			return nil, fmt.Errorf(`invalid layer filename: %q (must look like "123-some-label.yaml")`, child)
		case taken[match[1]] || taken[match[2]]:
			return nil, fmt.Errorf("invalid layer filename: %q not unique", child)
		case e.IsFolder() && group != "":
			return nil, errors.New("cannot have a layers sub-directory at this level")
		}
		taken[match[1]], taken[match[2]] = true, true
		found := make([]*plan.Layer, 1)
		if e.IsFolder() {
			found, err = s.readLayers(e.Path, match[2])
		} else {
			found[0], err = s.parseLayer(path.Join(group, match[2]), e.Node.Data)
		}
		if err != nil {
			return nil, err
		}
		layers = append(layers, found...)
	}
	return layers, nil
}

// noteUnplanned looks at a request for services. With no names it is for those that start by themselves.
func (s *Server) noteUnplanned(names []string) {
	planned := s.layers.Plan.Services
	for _, name := range names {
		if planned[name] == nil {
			s.options.Workload.Unplanned(name, false)
		}
	}
	if len(names) > 0 || s.enabled() != nil {
		return
	}
	if len(planned) == 0 {
		s.options.Workload.Unplanned("", false)
	}
	for name, service := range plan.Sorted(planned) {
		if service.Override == "merge" && service.Startup == "" {
			s.options.Workload.Unplanned(name, true)
		}
	}
}

// AssumeService acts as if the image had had a layer that enables a service. With starts, a replan has started it.
func (s *Server) AssumeService(name string, starts bool) {
	service := &plan.Service{Override: "replace", Startup: "enabled", Command: name}
	if s.layers.Underlay(&plan.Layer{Label: "image", Services: map[string]*plan.Service{name: service}}) != nil {
		return
	}
	s.planChanged()
	if starts {
		s.changeServices("start", []string{name}, nil, [][]string{{name}})
	}
	s.settle()
}
