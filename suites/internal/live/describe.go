package live

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"strings"
	"text/tabwriter"

	"github.com/squall/squall/model"
)

// This file answers the commands that describe the controller and its models.

type modelInfo struct {
	Name           string `json:"name"`
	ShortName      string `json:"short-name"`
	UUID           string `json:"model-uuid"`
	Type           string `json:"model-type"`
	ControllerUUID string `json:"controller-uuid"`
	Controller     string `json:"controller-name"`
	IsController   bool   `json:"is-controller"`
	Owner          string `json:"owner"`
	Cloud          string `json:"cloud"`
	Provider       string `json:"type"`
	Life           string `json:"life"`
	Status         struct {
		Current string `json:"current"`
	} `json:"status"`
	AgentVersion string `json:"agent-version"`
}

func (m *hosted) info() modelInfo {
	info := modelInfo{
		Name: user + "/" + m.name, ShortName: m.name, UUID: m.uuid, Type: "caas", ControllerUUID: uuidOf(m.controller),
		Controller: m.controller, Owner: user, Cloud: cloudName, Provider: "kubernetes", Life: "alive",
		AgentVersion: m.Version(),
	}
	info.Status.Current = "available"
	return info
}

func (s *Server) showModel(ctx context.Context, l line) (model.Reply, error) {
	format := l.String("format", "", "")
	args, err := l.parse(0, 1, "[MODEL]")
	if err != nil {
		return model.Reply{}, err
	}
	m, err := s.findOrStart(ctx, cmp.Or(args[0], l.model))
	if err != nil {
		return model.Reply{}, err
	}
	return printed(*format, map[string]modelInfo{m.name: m.info()}, "")
}

func (s *Server) listModels(_ context.Context, l line) (model.Reply, error) {
	format, controller := l.String("format", "", ""), l.StringP("controller", "c", defaultController, "")
	l.accept("all")
	if _, err := l.parse(0, 0, ""); err != nil {
		return model.Reply{}, err
	}
	list := struct {
		Models  []modelInfo `json:"models"`
		Current string      `json:"current-model,omitempty"`
	}{[]modelInfo{}, s.current}
	var table strings.Builder
	w := tabwriter.NewWriter(&table, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(w, "Controller: %s\n\nModel\tCloud/Region\tType\tStatus\tUnits\tAccess\n", *controller)
	for _, m := range s.models {
		info, name := m.info(), m.name
		if name == s.current {
			name += "*"
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%d\t%s\n", name, info.Cloud, info.Provider, info.Status.Current, m.Units(), user)
		list.Models = append(list.Models, info)
	}
	_ = w.Flush()
	return printed(*format, list, table.String())
}

func (s *Server) agentVersion() string { return model.AgentVersion(s.options.Setup.Version) }

func (s *Server) version(_ context.Context, l line) (model.Reply, error) {
	format, all := l.String("format", "", ""), l.Bool("all", false, "")
	if _, err := l.parse(0, 0, ""); err != nil {
		return model.Reply{}, err
	}
	version := s.agentVersion() + "-genericlinux-" + runtime.GOARCH
	if *all {
		return printed(*format, map[string]string{"version": version, "compiler": runtime.Compiler}, "")
	}
	return printed(*format, version, version+"\n")
}

func (s *Server) whoami(_ context.Context, l line) (model.Reply, error) {
	format := l.String("format", "", "")
	if _, err := l.parse(0, 0, ""); err != nil {
		return model.Reply{}, err
	}
	return printed(*format, map[string]string{"controller": defaultController, "model": s.current, "user": user},
		fmt.Sprintf("Controller:  %s\nModel:       %s\nUser:        %s\n", defaultController, cmp.Or(s.current, "<no-current-model>"), user))
}

func (s *Server) listControllers(_ context.Context, l line) (model.Reply, error) {
	format := l.String("format", "", "")
	l.accept("refresh")
	if _, err := l.parse(0, 0, ""); err != nil {
		return model.Reply{}, err
	}
	type controller struct {
		Current string `json:"current-model,omitempty"`
		User    string `json:"user"`
		UUID    string `json:"uuid"`
		Cloud   string `json:"cloud"`
		Version string `json:"agent-version"`
		Models  int    `json:"model-count"`
	}
	return printed(*format, struct {
		Controllers map[string]controller `json:"controllers"`
		Current     string                `json:"current-controller"`
	}{map[string]controller{defaultController: {s.current, user, uuidOf(defaultController), cloudName, s.agentVersion(), len(s.models)}}, defaultController}, "")
}
