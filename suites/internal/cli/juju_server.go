package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/squall/squall/suites/internal/live"
	"github.com/squall/squall/suites/internal/wire"
)

// serve keeps the models until it is told to stop, its owner ends, or it is alone and has none left.
func (j *jujuCall) serve(ctx context.Context) error {
	if j.remove != "" {
		defer func() { _ = os.RemoveAll(j.remove) }() // Nobody is left to tell.
	}
	options, err := j.options()
	owner, ownerErr := wire.FindOwner(j.owner)
	if err := errors.Join(err, ownerErr); err != nil {
		return err
	}
	server, err := live.New(options)
	if err != nil {
		return err
	}
	listener, err := wire.Listen(j.server)
	if err != nil {
		return broken(err)
	}
	defer server.Tidy()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		owner.Await(ctx)
		cancel()
		listener.Close()
	}()
	_, _ = fmt.Fprintln(j.cmd.OutOrStdout(), "ready")
	if stdout, isFile := j.cmd.OutOrStdout().(io.Closer); isFile {
		_ = stdout.Close()
	}
	// A request that does not heed the end of ctx must not keep the process alive.
	patient, giveUp := wrapUp(ctx)
	defer giveUp()
	_, err = await(patient, func() (struct{}, error) {
		defer server.Close()
		listener.Serve(func(request wire.Request) wire.Response {
			response := server.Answer(ctx, request)
			// The next caller must not find a server that is about to end.
			if server.IsOver() {
				listener.Close()
			}
			return response
		})
		return struct{}{}, nil
	}, nil)
	return broken(err)
}
