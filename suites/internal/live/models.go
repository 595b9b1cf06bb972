package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/juju"
	"github.com/squall/squall/suites/internal/wire"
)

const (
	user              = "admin"
	defaultController = "squall"
	cloudName         = "kubernetes"
)

var (
	modelName     = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
	machineClouds = []string{"lxd", "localhost", "aws", "azure", "google", "maas", "openstack", "manual"}
)

// hosted is a model, with the names by which its caller knows it.
type hosted struct {
	*juju.Live
	name, controller, uuid string
	start                  time.Time
	// run and module are those of the test that added it.
	run    int
	module string
	// counted says that it is in the tally, after which it is judged no more.
	counted bool
	// saved is the folder of its scenario, as it was after savedAt commands.
	saved   string
	savedAt int
}

func uuidOf(parts ...string) string {
	id := uuid.NewSHA1(uuid.NameSpaceURL, []byte(strings.Join(parts, " ")))
	id[6] = id[6]&0x0f | 0x40 // Libraries of charms insist on version 4.
	return id.String()
}

// find reads [CONTROLLER:][USER/]MODEL, or a UUID. An empty name means the current model.
func (s *Server) find(reference string) (*hosted, error) {
	name := reference[strings.IndexByte(reference, ':')+1:]
	name = cmp.Or(strings.TrimPrefix(name, user+"/"), s.current)
	for _, m := range s.models {
		if m.name == name || m.uuid == name {
			return m, nil
		}
	}
	if name == "" {
		return nil, errors.New(`no model is selected: use "juju add-model", or "juju switch"`)
	}
	return nil, fmt.Errorf("model %s:%s/%s not found", defaultController, user, name)
}

// findOrStart gives a caller that never names a model an empty one, as a controller that was set up for it would have.
func (s *Server) findOrStart(ctx context.Context, reference string) (*hosted, error) {
	if reference != "" || s.current != "" {
		return s.find(reference)
	}
	s.current = status.ModelName
	if m, err := s.find(""); err == nil {
		return m, nil
	}
	return s.start(ctx, s.current, defaultController)
}

func (s *Server) start(ctx context.Context, name, controller string) (*hosted, error) {
	// Tests give their models random names, which must not decide the seed.
	key := fmt.Sprint(s.test.module, " ", s.added[s.test.module])
	live, err := s.controller.AddModel(ctx, s.test.run, key)
	if err != nil {
		return nil, juju.Failure{Err: err}
	}
	s.added[s.test.module]++
	m := &hosted{
		Live: live, name: name, controller: controller, uuid: uuidOf(key, name), start: time.Now().Add(s.clock),
		run: s.test.run, module: s.test.module,
	}
	s.models = append(s.models, m)
	return m, nil
}

func (s *Server) addModel(ctx context.Context, l line) (model.Reply, error) {
	controller, stays := l.StringP("controller", "c", defaultController, ""), l.Bool("no-switch", false, "")
	settings, credential := l.StringArray("config", nil, ""), l.String("credential", "", "")
	args, err := l.parse(1, 2, "NAME [CLOUD]")
	if err != nil {
		return model.Reply{}, err
	}
	name := args[0]
	cloud, _, _ := strings.Cut(args[1], "/")
	switch _, err := s.find(name); {
	case !modelName.MatchString(name):
		return model.Reply{}, fmt.Errorf("%q is not a valid name: a model's has only lowercase letters, digits and hyphens", name)
	case err == nil:
		return model.Reply{}, fmt.Errorf("failed to create new model: model %q for %s already exists (already exists)", name, user)
	case slices.Contains(machineClouds, cloud) || s.clouds.hasMachines(cloud):
		return model.Reply{}, model.Lack("machines, which the cloud " + cloud + " has")
	case *controller != defaultController || *credential != "" || (cloud != "" && cloud != cloudName):
		s.warn("the controller, cloud and credential of a model have no effect: each has a simulated cluster of its own")
	}
	m, err := s.start(ctx, name, *controller)
	if err != nil {
		return model.Reply{}, err
	}
	for _, setting := range *settings {
		words := []string{"model-config", setting}
		if !strings.Contains(setting, "=") {
			words = []string{"model-config", "--file", setting}
		}
		if reply, err := s.give(ctx, m, wire.Request{Dir: l.dir}, words); err != nil || reply.Code != 0 {
			s.drop(m)
			return reply, err
		}
	}
	if !*stays {
		s.current = name
	}
	return said("Added '%s' model on %s with credential '%[2]s' for user '%s'", name, cloudName, user)
}

func (s *Server) drop(m *hosted) {
	m.Close()
	s.models = slices.DeleteFunc(s.models, func(other *hosted) bool { return other == m })
	if s.current == m.name {
		s.current = ""
	}
}

func (s *Server) destroyModel(ctx context.Context, l line) (model.Reply, error) {
	passed := []string{"destroy-storage", "release-storage", "force", "no-wait"}
	l.accept(append(passed, "no-prompt")...)
	l.BoolP("yes", "y", false, "")
	l.StringP("timeout", "t", "", "")
	args, err := l.parse(1, 1, "MODEL")
	if err != nil {
		return model.Reply{}, err
	}
	m, err := s.find(args[0])
	if err != nil {
		return model.Reply{}, err
	}
	var flags []string
	for _, flag := range passed {
		if isSet, _ := l.GetBool(flag); isSet {
			flags = append(flags, "--"+flag)
		}
	}
	if err := m.Destroy(ctx, flags); errors.As(err, new(juju.Failure)) {
		return model.Reply{}, err
	} else if err != nil {
		return model.Reply{}, errors.New(strings.Replace(err.Error(), strconv.Quote(status.ModelName), strconv.Quote(m.name), 1))
	}
	s.warn(m.Warnings()...)
	s.drop(m)
	s.ended = append(s.ended, m)
	reply := model.Reply{Stderr: "Destroying model\nModel destroyed.\n"}
	if !s.options.Alone {
		return reply, nil
	}
	var found findings
	err = s.retireEnded(ctx, &found)
	reply.Stderr += strings.Join(slices.Concat(found.violations, found.notes, []string{""}), "\n")
	switch {
	case err != nil:
		return reply, juju.Failure{Err: err}
	case len(found.violations) > 0:
		return reply, fmt.Errorf("%s has broken in the model %s", m.Broken(), m.name)
	}
	return reply, nil
}

func (s *Server) switchModel(_ context.Context, l line) (model.Reply, error) {
	args, err := l.parse(0, 1, "[MODEL]")
	if err != nil {
		return model.Reply{}, err
	}
	m, err := s.find(args[0])
	isController := args[0] != "" && (args[0] == defaultController || strings.HasSuffix(args[0], ":"))
	switch {
	case err != nil && isController:
		return said("%s (controller) (no change)", strings.TrimSuffix(args[0], ":"))
	case err != nil:
		return model.Reply{}, err
	case args[0] == "":
		return model.Reply{Stdout: m.fullName() + "\n"}, nil
	}
	s.current = m.name
	return said("-> %s", m.fullName())
}

func (m *hosted) fullName() string { return m.controller + ":" + user + "/" + m.name }
