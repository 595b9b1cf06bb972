package pebble

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"

	"github.com/squall/squall/model/internal/pebble/internal/disk"
	"github.com/squall/squall/model/internal/pebble/internal/plan"
	"github.com/squall/squall/model/internal/pebble/internal/shell"
)

// output is what one WebSocket of a command will send.
type output struct{ task, socket, text string }

// maxOutputs bounds the outputs that wait for a client. ops connects right after its request.
const maxOutputs = 48

type execResult struct {
	Environment map[string]string `json:"environment"`
	Task        string            `json:"task-id"`
	Folder      string            `json:"working-dir"`
}

func (s *Server) exec(r request) reply {
	var body struct {
		Command               []string
		Timeout               string
		Service               string `json:"service-context"`
		SplitStderr           bool   `json:"split-stderr"`
		Terminal, Interactive bool
		plan.Context
	}
	if err := decode(r.Body, &body); err != nil {
		return badBody(err)
	}
	_, err := optionalDuration(body.Timeout)
	context, service := body.Context, s.service(body.Service)
	switch {
	case len(body.Command) == 0:
		return badRequest("must specify command")
	case err != nil:
		return badRequest("invalid timeout: %v", err)
	case body.Command[0] == "":
		return badRequest(`cannot find executable ""`)
	case service != nil:
		context = service.planned.Context.With(context)
	case body.Service != "":
		return badRequest("context service %q not found", body.Service)
	}
	owner, err := s.owner(context)
	if err != nil {
		return badRequest("%v", err)
	}
	owner = cmp.Or(owner, &s.disk.Creator)
	result, err := s.surroundings(context, s.disk.UserByID(owner.UID))
	if body.Interactive && !body.Terminal {
		err = errors.New("cannot use interactive mode without a terminal")
	}
	if err != nil {
		return failure(http.StatusInternalServerError, "cannot call exec: %v", err)
	}
	ran := s.run(*owner, shell.Command{
		Args: body.Command, Folder: result.Folder, Environment: result.Environment, Combined: !body.SplitStderr,
	})

	t := s.records.newTask("exec", fmt.Sprintf("Execute command %q", body.Command[0]))
	t.Data, result.Task = map[string]int{"exit-code": ran.Code}, t.ID
	c := s.records.open("exec", t.Summary, &change{Tasks: []*task{t}})
	s.records.setStatus(t, doing)
	s.records.setStatus(t, done)
	s.outputs = append(s.outputs, output{t.ID, "control", ""}, output{t.ID, "stdio", ran.Stdout})
	if body.SplitStderr {
		s.outputs = append(s.outputs, output{t.ID, "stderr", ran.Stderr})
	}
	s.outputs = slices.Delete(s.outputs, 0, max(0, len(s.outputs)-maxOutputs))
	return accepted(c, result)
}

// surroundings returns a command's environment and folder.
func (s *Server) surroundings(context plan.Context, user disk.Account) (execResult, error) {
	env := map[string]string{"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "LANG": "C.UTF-8"}
	maps.Copy(env, context.Environment)
	for name, usual := range map[string]string{"HOME": user.Home, "USER": user.Name} {
		if env[name] == "" && usual != "" {
			env[name] = usual
		}
	}
	folder, noun := cmp.Or(context.WorkingDir, env["HOME"], "/"), "working"
	if context.WorkingDir == "" {
		noun = "home"
	}
	result := execResult{Environment: env, Folder: folder}
	if !path.IsAbs(folder) {
		result.Folder = "/" + folder
	}
	e, _ := s.disk.Stat(result.Folder)
	switch err := s.disk.MayBeFolder(result.Folder); {
	case err == nil:
		return result, nil
	case errors.Is(err, disk.ErrNotFound):
		return result, fmt.Errorf("%s directory %q does not exist", noun, folder)
	case e.Node != nil:
		return result, fmt.Errorf("%s directory %q not a directory", noun, folder)
	default:
		return result, fmt.Errorf("cannot stat %s directory %q: %w", noun, folder, pathError("stat", folder, err))
	}
}

func (s *Server) run(as disk.Owner, command shell.Command) shell.Output {
	defer func(pebble disk.Owner) { s.disk.Creator = pebble }(s.disk.Creator)
	s.disk.Creator = as
	command.Disk, command.Script = s.disk, s.scripted
	ran, unanswered := command.Run()
	for _, args := range unanswered {
		s.options.Workload.Unanswered(args)
	}
	return ran
}

func (s *Server) scripted(args []string) (shell.Output, bool) {
	out, ok := s.options.Workload.Exec(args)
	return shell.Output(out), ok
}
