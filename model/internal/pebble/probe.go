package pebble

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/squall/squall/model/internal/pebble/internal/plan"
)

// probe returns why a run of a check would fail now, or "". Which service listens where is not known, so any will do.
func (s *Server) probe(config *plan.Check) string {
	serving := slices.ContainsFunc(s.services, func(v *service) bool { return v.state == active })
	const refused = "dial tcp %s: connect: connection refused"
	switch {
	case config.Exec != nil:
		return s.probeCommand(config.Exec.Command, serving)
	case config.TCP != nil && serving:
		return ""
	case config.TCP != nil:
		host := cmp.Or(config.TCP.Host, "127.0.0.1")
		return fmt.Sprintf(refused, net.JoinHostPort(host, strconv.Itoa(config.TCP.Port)))
	}
	target, err := url.Parse(config.HTTP.URL)
	if err != nil {
		return "cannot build request: " + err.Error()
	}
	usual, known := map[string]string{"http": "80", "https": "443"}[target.Scheme]
	if !known {
		return fmt.Sprintf("Get %q: unsupported protocol scheme %q", target, target.Scheme)
	}
	port := cmp.Or(target.Port(), usual)
	if !serving {
		return fmt.Sprintf("Get %q: "+refused, target, net.JoinHostPort(target.Hostname(), port))
	}
	number, _ := strconv.Atoi(port)
	// Pebble follows a redirect, which is taken to end well.
	if code, ok := s.options.Workload.Status(number, cmp.Or(target.Path, "/")); ok && (code < 200 || code >= 400) {
		return fmt.Sprintf("non-2xx status code %d", code)
	}
	return ""
}

func (s *Server) probeCommand(line string, serving bool) string {
	var output Output
	scripted := false
	if command, _ := plan.Words(line); len(command) > 0 {
		output, scripted = s.options.Workload.Exec(command)
	}
	switch {
	case !scripted && !serving:
		return "exit status 1"
	case !scripted || output.Code == 0:
		return ""
	}
	details := strings.TrimSpace(output.Stdout + output.Stderr)
	return strings.TrimSuffix(fmt.Sprintf("exit status %d; %s", output.Code, details), "; ")
}
