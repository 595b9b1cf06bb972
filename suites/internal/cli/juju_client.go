package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/squall/squall/suites/internal/live"
	"github.com/squall/squall/suites/internal/wire"
)

const (
	// startAttempts allows for a server that ends, with its last model, just as another caller reaches it.
	startAttempts = 20
	inputPatience = time.Second
)

// ask passes a command on to the server, and prints its answer.
func (j *jujuCall) ask(ctx context.Context, words []string) error {
	if i := slices.IndexFunc(words, func(word string) bool { return !utf8.ValidString(word) }); i >= 0 {
		return fmt.Errorf("the argument %q is not UTF-8", words[i])
	}
	request := wire.Request{
		Kind: j.kind, Args: words, IsProcess: true, Dir: absolute("."),
		Model: os.Getenv("JUJU_MODEL"), Assume: j.assume, Flags: j.fixedFlags(),
	}
	for _, dir := range j.inputs.Charms {
		request.Charms = append(request.Charms, absolute(dir))
	}
	var err error
	if request.Stdin, err = j.input(words); err != nil {
		return err
	}
	response, err := j.send(ctx, request)
	if err != nil {
		return err
	}
	_, outErr := j.cmd.OutOrStdout().Write(response.Stdout)
	_, _ = j.cmd.ErrOrStderr().Write(response.Stderr)
	switch {
	case response.Code != 0:
		return exitCode(response.Code)
	case response.Error != "":
		return broken(errors.New(response.Error))
	}
	return broken(outErr)
}

// input reads standard input only for a command that may use it, since it can be a pipe that nobody closes.
func (j *jujuCall) input(words []string) ([]byte, error) {
	stdin := j.cmd.InOrStdin()
	if slices.ContainsFunc(words, func(word string) bool { return word == "-" || strings.HasSuffix(word, "=-") }) {
		return io.ReadAll(stdin)
	}
	if file, isFile := stdin.(*os.File); len(words) == 0 || words[0] != "ssh" || (isFile && term.IsTerminal(int(file.Fd()))) {
		return nil, nil
	}
	buffered := bufio.NewReader(stdin)
	patient, cancel := context.WithTimeout(j.cmd.Context(), inputPatience)
	defer cancel()
	if _, err := await(patient, func() ([]byte, error) { return buffered.Peek(1) }, nil); errors.Is(err, errStopped) {
		complain(j.cmd.ErrOrStderr(), "warning", "standard input stays silent, so the command is given none")
		return nil, nil
	}
	return io.ReadAll(buffered)
}

// send goes to the server that is named, or else to that of the nearest ancestor with one, or else to a new one.
func (j *jujuCall) send(ctx context.Context, request wire.Request) (wire.Response, error) {
	if name := os.Getenv(wire.ServerVariable); name != "" {
		response, err := wire.Ask(ctx, name, request)
		if err != nil {
			err = broken(fmt.Errorf("$%s is %s: %w", wire.ServerVariable, name, err))
		}
		return response, err
	}
	owners, owner := wire.Ancestors()
	if j.given("owner") || owner.PID == 0 {
		var err error
		if owner, err = wire.FindOwner(j.owner); err != nil {
			return wire.Response{}, fmt.Errorf("%w: give --owner", err)
		}
		owners = []wire.Owner{owner}
	}
	for range startAttempts {
		for _, candidate := range owners {
			if response, err := wire.Ask(ctx, candidate.Server(), request); !errors.Is(err, wire.ErrNoServer) {
				return response, broken(err)
			}
		}
		if j.kind != wire.Juju {
			return wire.Response{}, fmt.Errorf("%s needs a model: add one with juju add-model", j.kind)
		}
		if err := j.startServer(owner); err != nil {
			return wire.Response{}, err
		}
	}
	return wire.Response{}, broken(errors.New("the server of squall juju does not start"))
}

// startServer returns once the server listens, or has found that another does.
func (j *jujuCall) startServer(owner wire.Owner) error {
	// The server has no way to say what is wrong with them.
	options, err := j.options()
	if err == nil {
		_, err = live.New(options)
	}
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err != nil {
		return broken(err)
	}
	args := []string{"squall", "juju", "--serve", "--alone", "--server", owner.Server(), "--owner", strconv.Itoa(owner.PID), "--out", absolute(j.out)}
	server := &exec.Cmd{Path: program, Args: append(args, options.Flags...), Dir: "/", SysProcAttr: wire.Detached()}
	ready, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return broken(err)
	}
	_, err = io.Copy(io.Discard, ready)
	go func() { _ = server.Wait() }() // Its end is no concern of this call.
	return broken(err)
}
