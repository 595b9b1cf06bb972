package pebble

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// client is the pebble command, for its most used forms. It has no answer to any other.
func (s *Server) client(args []string, sleep func(time.Duration)) (out Output, answered bool) {
	if len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		return out, false
	}
	var err error
	switch verb, names := args[0], args[1:]; {
	case verb == "plan" && len(names) == 0:
		out.Stdout = s.planText
	case verb == "services":
		out = s.serviceTable(names)
	case slices.Contains([]string{"start", "stop", "restart", "replan"}, verb):
		err = s.askForServices(verb, names, sleep)
	case verb == "notify" && len(names) > 0:
		out.Stdout, err = s.notify(names[0], names[1:], sleep)
	default:
		return out, false
	}
	if err != nil {
		return Output{Stderr: "error: " + err.Error() + "\n", Code: 1}, true
	}
	return out, true
}

func (s *Server) serviceTable(names []string) Output {
	var text strings.Builder
	table, rows := tabwriter.NewWriter(&text, 5, 3, 2, ' ', 0), 0
	_, _ = fmt.Fprintln(table, "Service\tStartup\tCurrent\tSince")
	for _, v := range s.services {
		since := "-"
		if !v.since.IsZero() {
			since = v.since.Format("today at 15:04 MST")
		}
		if among(names, v.name) {
			_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", v.name, cmp.Or(v.planned.Startup, "disabled"), v.state, since)
			rows++
		}
	}
	_ = table.Flush() // A builder takes all.
	switch {
	case rows > 0:
		return Output{Stdout: text.String()}
	case len(names) > 0:
		return Output{Stderr: "No matching services.\n"}
	}
	return Output{Stderr: "Plan has no services.\n"}
}

// outcome holds what the client reads of any response.
type outcome struct {
	Type, Change string
	Result       struct{ ID, Message, Err string }
}

func ask[T any](s *Server, method, path string, body T, sleep func(time.Duration)) (a outcome, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return a, err
	}
	request, err := http.NewRequest(method, "http://localhost/v1/"+path, bytes.NewReader(data))
	if err != nil {
		return a, err
	}
	raw, served := s.Serve(request, sleep)
	if !served {
		return a, errors.New("cannot communicate with server")
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(raw)), request)
	if err == nil {
		err = errors.Join(decode(response.Body, &a), response.Body.Close())
	}
	if err == nil && (a.Type == "error" || a.Result.Err != "") {
		err = errors.New(cmp.Or(a.Result.Err, a.Result.Message))
	}
	return a, err
}

func (s *Server) askForServices(action string, names []string, sleep func(time.Duration)) error {
	body := struct {
		Action   string
		Services []string
	}{action, names}
	accepted, err := ask(s, http.MethodPost, "services", body, sleep)
	if err == nil {
		_, err = ask(s, http.MethodGet, "changes/"+accepted.Change+"/wait", struct{}{}, sleep)
	}
	return err
}

func (s *Server) notify(key string, pairs []string, sleep func(time.Duration)) (string, error) {
	body := struct {
		Action, Type, Key string
		Data              map[string]string `json:",omitempty"`
	}{"add", "custom", key, map[string]string{}}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		if !ok {
			return "", fmt.Errorf("data args should be in key=value format, not %q", pair)
		}
		body.Data[name] = value
	}
	added, err := ask(s, http.MethodPost, "notices", body, sleep)
	return "Recorded notice " + added.Result.ID + "\n", err
}
