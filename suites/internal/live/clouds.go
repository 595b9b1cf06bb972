package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/sim/document"
)

const cloudsAreIdle = "clouds and credentials are kept and shown, and have no other effect"

// shownDetails are the parts of a credential that Juju shows without --show-secrets.
var shownDetails = []string{"access-key", "username", "tenant-name", "tenant-id", "client-id", "client-email", "project-id", "application-id", "subscription-id"}

type (
	// place is a cloud's name, on the client or on the controller.
	place struct {
		cloud        string
		onController bool
	}
	cloud struct {
		Type      string                       `json:"type"`
		AuthTypes []string                     `json:"auth-types,omitempty"`
		Endpoint  string                       `json:"endpoint,omitempty"`
		Regions   map[string]map[string]string `json:"regions,omitempty"`
	}
	credential struct {
		AuthType string            `json:"auth-type"`
		Details  map[string]string `json:"details,omitempty"`
	}
	// clouds holds what the caller has registered, in memory alone.
	clouds struct {
		defined     map[place]cloud
		credentials map[place]map[string]credential
	}
)

func (c clouds) isEmpty() bool { return len(c.defined)+len(c.credentials) == 0 }

func (c clouds) hasMachines(name string) bool {
	found, exists := c.defined[place{name, true}]
	return exists && found.Type != "kubernetes"
}

// parsePlaces reads a command whose first argument is a cloud. either has it take both places if neither is given.
func (l line) parsePlaces(least, most int, usage string, either bool) (places []place, args []string, err error) {
	client, controller := l.Bool("client", false, ""), l.StringP("controller", "c", "", "")
	if args, err = l.parse(least, most, usage); err != nil {
		return nil, nil, err
	}
	both := !*client && *controller == ""
	if both && !either {
		return nil, nil, errors.New("neither --client nor --controller is given, and there is no terminal to ask at")
	}
	if both || *client {
		places = append(places, place{args[0], false})
	}
	if both || *controller != "" {
		places = append(places, place{args[0], true})
	}
	return places, args, nil
}

// readEntry reads what a file holds for a cloud, under its one key.
func readEntry[T any](l line, path, key, name string) (entry T, err error) {
	if path == "" {
		return entry, model.Lack("the questions of juju " + l.Name() + ": give --file")
	}
	file, err := document.Read(charm.Resolve(path, l.dir))
	if err != nil {
		return entry, err
	}
	if !file.Root().Get(key).Has(name) {
		return entry, fmt.Errorf("%s: there is no %q under %q", path, name, key)
	}
	node := file.Root().Get(key).Get(name)
	if err := json.Unmarshal(node.JSON(), &entry); err != nil {
		return entry, fmt.Errorf("%s: %s: %w", path, name, err)
	}
	return entry, nil
}

// putCloud is add-cloud and update-cloud.
func (s *Server) putCloud(_ context.Context, l line) (model.Reply, error) {
	file := l.StringP("file", "f", "", "")
	l.accept("force")
	l.String("credential", "", "")
	places, args, err := l.parsePlaces(1, 2, "CLOUD --file FILE", false)
	if err != nil {
		return model.Reply{}, err
	}
	given, err := readEntry[cloud](l, *file+args[1], "clouds", args[0])
	if err != nil {
		return model.Reply{}, err
	}
	if given.Type == "" {
		return model.Reply{}, fmt.Errorf("%s: the cloud %q has no type", *file+args[1], args[0])
	}
	for _, at := range places {
		switch _, exists := s.clouds.defined[at]; {
		case exists && l.Name() == "add-cloud":
			return model.Reply{}, fmt.Errorf("cloud %q already exists", at.cloud)
		case !exists && l.Name() == "update-cloud":
			return model.Reply{}, fmt.Errorf("cloud %s not found", at.cloud)
		}
	}
	if s.clouds.defined == nil {
		s.clouds.defined = map[place]cloud{}
	}
	for _, at := range places {
		s.clouds.defined[at] = given
	}
	s.warn(cloudsAreIdle)
	return said("Cloud %q is stored.", args[0])
}

func (s *Server) showCloud(_ context.Context, l line) (model.Reply, error) {
	format := l.String("format", "", "")
	places, args, err := l.parsePlaces(1, 1, "CLOUD", true)
	if err != nil {
		return model.Reply{}, err
	}
	if args[0] == cloudName {
		return printed(*format, cloud{Type: "k8s"}, "")
	}
	for _, at := range places {
		if found, exists := s.clouds.defined[at]; exists {
			return printed(*format, found, "")
		}
	}
	return model.Reply{}, fmt.Errorf("cloud %s not found", args[0])
}

func (s *Server) listClouds(_ context.Context, l line) (model.Reply, error) {
	format := l.String("format", "", "")
	l.accept("all")
	places, _, err := l.parsePlaces(0, 1, "", true)
	if err != nil {
		return model.Reply{}, err
	}
	list := map[string]cloud{cloudName: {Type: "k8s"}}
	for _, side := range places {
		for at, found := range s.clouds.defined {
			if at.onController == side.onController {
				list[at.cloud] = found
			}
		}
	}
	return printed(*format, list, "")
}

func (s *Server) removeCloud(_ context.Context, l line) (model.Reply, error) {
	places, args, err := l.parsePlaces(1, 1, "CLOUD", false)
	if err != nil {
		return model.Reply{}, err
	}
	before := len(s.clouds.defined)
	for _, at := range places {
		delete(s.clouds.defined, at)
	}
	if len(s.clouds.defined) == before {
		return said("No cloud called %q exists", args[0])
	}
	return said("Removed details of cloud %q", args[0])
}

func (s *Server) addCredential(_ context.Context, l line) (model.Reply, error) {
	file := l.StringP("file", "f", "", "")
	l.String("region", "", "")
	places, args, err := l.parsePlaces(1, 1, "CLOUD --file FILE", false)
	if err != nil {
		return model.Reply{}, err
	}
	entries, err := readEntry[map[string]json.RawMessage](l, *file, "credentials", args[0])
	if err != nil {
		return model.Reply{}, err
	}
	given := map[string]credential{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if name == "default-region" || name == "default-credential" {
			continue
		}
		var details map[string]string
		if json.Unmarshal(entries[name], &details) != nil || details["auth-type"] == "" {
			return model.Reply{}, fmt.Errorf("%s: the credential %q needs an auth-type, and texts as its values", *file, name)
		}
		given[name] = credential{details["auth-type"], details}
		delete(details, "auth-type")
	}
	if s.clouds.credentials == nil {
		s.clouds.credentials = map[place]map[string]credential{}
	}
	for _, at := range places {
		all := maps.Clone(given)
		maps.Copy(all, s.clouds.credentials[at]) // Juju replaces none.
		s.clouds.credentials[at] = all
	}
	s.warn(cloudsAreIdle)
	return said("Credentials are stored for cloud %q.", args[0])
}

func (s *Server) removeCredential(_ context.Context, l line) (model.Reply, error) {
	l.accept("force")
	places, args, err := l.parsePlaces(2, 2, "CLOUD NAME", false)
	if err != nil {
		return model.Reply{}, err
	}
	for _, at := range places {
		if delete(s.clouds.credentials[at], args[1]); len(s.clouds.credentials[at]) == 0 {
			delete(s.clouds.credentials, at)
		}
	}
	return said("There is no credential %q for cloud %q now.", args[1], args[0])
}

func (s *Server) listCredentials(_ context.Context, l line) (model.Reply, error) {
	format, reveals := l.String("format", "", ""), l.Bool("show-secrets", false, "")
	places, args, err := l.parsePlaces(0, 1, "[CLOUD]", true)
	if err != nil {
		return model.Reply{}, err
	}
	type ofCloud struct {
		Credentials map[string]credential `json:"cloud-credentials"`
	}
	list := map[string]map[string]ofCloud{}
	for at, credentials := range s.clouds.credentials {
		if !slices.Contains(places, place{args[0], at.onController}) || (args[0] != "" && args[0] != at.cloud) {
			continue
		}
		shown := ofCloud{map[string]credential{}}
		for name, c := range credentials {
			c.Details = maps.Clone(c.Details)
			maps.DeleteFunc(c.Details, func(key, _ string) bool { return !*reveals && !slices.Contains(shownDetails, key) })
			shown.Credentials[name] = c
		}
		side := "client-credentials"
		if at.onController {
			side = "controller-credentials"
		}
		if list[side] == nil {
			list[side] = map[string]ofCloud{}
		}
		list[side][at.cloud] = shown
	}
	return printed(*format, list, "")
}
