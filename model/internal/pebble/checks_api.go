package pebble

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// Down reports whether the kubelet's probe of level "alive" or "ready" would fail. As at /v1/health, a check of level
// "alive" counts for both. Both also fail once a "shutdown" action has told Pebble to exit.
func (s *Server) Down(level string) bool { return s.exiting || s.unhealthy(level, nil) }

func (s *Server) unhealthy(level string, names []string) bool {
	return slices.ContainsFunc(s.checks, func(c *check) bool {
		counts := level == "" || c.config.Level == level || c.config.Level == "alive"
		return counts && c.down() && among(names, c.name)
	})
}

// withLevel answers a request that may ask for a level.
func withLevel(r request, answer func(level string) reply) reply {
	level := r.query.Get("level")
	if level != "" && level != "alive" && level != "ready" {
		return badRequest(`level must be "alive" or "ready"`)
	}
	return answer(level)
}

func (s *Server) getHealth(r request) reply {
	return withLevel(r, func(level string) reply {
		healthy, code := true, http.StatusOK
		if s.unhealthy(level, r.list("names")) {
			healthy, code = false, http.StatusBadGateway
		}
		return envelope[map[string]bool]{Type: "sync", Code: code, Result: map[string]bool{"healthy": healthy}}.reply()
	})
}

type checkInfo struct {
	Name      string `json:"name"`
	Level     string `json:"level,omitempty"`
	Startup   string `json:"startup"`
	Status    string `json:"status"`
	Successes int    `json:"successes"`
	Failures  int    `json:"failures,omitempty"`
	Threshold int    `json:"threshold"`
	Change    string `json:"change-id,omitempty"`
}

func (c *check) info() checkInfo {
	info := checkInfo{
		Name: c.name, Level: c.config.Level, Startup: cmp.Or(c.config.Startup, "enabled"), Status: "inactive",
		Successes: c.successes, Failures: c.failures, Threshold: c.config.Threshold,
	}
	if c.change != nil {
		info.Status, info.Change = "up", c.change.ID
	}
	if c.down() {
		info.Status = "down"
	}
	return info
}

func (s *Server) getChecks(r request) reply {
	return withLevel(r, func(level string) reply {
		found := []checkInfo{}
		for _, c := range s.checks {
			if (level == "" || c.config.Level == level) && among(r.list("names"), c.name) {
				found = append(found, c.info())
			}
		}
		return success(found)
	})
}

func (s *Server) postChecks(r request) reply {
	var body struct {
		Action string
		Checks []string
	}
	switch err := decode(r.Body, &body); {
	case err != nil:
		return badData(err)
	case len(body.Checks) == 0:
		return badRequest("must specify checks for %s action", body.Action)
	case body.Action != "start" && body.Action != "stop":
		return badAction(body.Action)
	}
	slices.Sort(body.Checks)
	unknown := slices.DeleteFunc(slices.Clone(body.Checks), func(name string) bool { return s.check(name) != nil })
	if len(unknown) > 0 {
		return badRequest("cannot %s checks: cannot find checks in plan: %s", body.Action, strings.Join(unknown, ", "))
	}
	changed := []string{}
	for _, name := range body.Checks {
		switch c := s.check(name); {
		case body.Action == "start" && c.change == nil:
			s.startCheck(c)
		case body.Action == "stop" && c.change != nil:
			s.endChange(c.change)
			c.change, c.config = nil, s.layers.Plan.Checks[name]
		default:
			continue
		}
		changed = append(changed, name)
	}
	return success(map[string][]string{"changed": changed})
}
