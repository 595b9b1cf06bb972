package sandbox

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"os"
	"time"
)

// hookSettings is Hook in runner/settings.py.
type hookSettings struct {
	Dispatch string            `json:"dispatch"`
	Shell    string            `json:"shell"`
	Env      map[string]string `json:"env"`
	CharmDir string            `json:"charm_dir"`
	Hostname string            `json:"hostname"`
	FQDN     string            `json:"fqdn"`
	Address  string            `json:"address"`
	Sockets  []string          `json:"sockets"`
	Tools    []string          `json:"tools"`
	Salt     uint64            `json:"salt"`
	Seed     uint64            `json:"seed"`
}

// start forks the hook, writes its files and lets it run.
func (s *session) start(z *zygote) error {
	h := s.hook
	env := map[string]string{}
	maps.Copy(env, h.Env)
	settings, err := json.Marshal(hookSettings{
		Dispatch: h.Dispatch, Shell: h.Shell, Env: env, CharmDir: h.CharmDir, Salt: h.Salt, Seed: h.Seed,
		Hostname: h.Hostname, FQDN: h.FQDN, Address: h.Address,
		Sockets: append([]string{}, h.Sockets...), Tools: append([]string{}, h.Tools...),
	})
	if err != nil {
		return err
	}
	s.settings = string(settings)
	if s.channel, s.life, err = z.fork(); err != nil {
		return err
	}
	_ = s.channel.SetDeadline(time.Now().Add(startTime))
	if err := (message{s.settings}).write(s.channel); err != nil {
		return err
	}
	received, err := receiveFiles(s.channel, 4+len(h.Sockets))
	if err != nil {
		z.stop(time.Second)
		return fmt.Errorf("%w\n%s", err, z.output)
	}
	// They come in the order of Container.enter in runner/container.py.
	s.output = readOutput(received[1], received[2], s.pool.limits.Output)
	defer closeAll(received[3:]...)
	s.pid = listeningProcess(received[3])
	if s.disk, err = openDisk(received[0], s.pool.reserved(h), s.pool.limits.Disk); err != nil {
		return err
	}
	if err := s.disk.write("", overlay(image(h), h.Root)); err != nil {
		return err
	}
	if err := s.listen(received[3:]); err != nil {
		return err
	}
	if err := s.reply(nil).write(s.channel); err != nil {
		return err
	}
	_ = s.channel.SetDeadline(time.Time{})
	go s.serveFirst()
	return nil
}

func (s *session) listen(sockets []*os.File) error {
	for i, socket := range sockets {
		listener, err := net.FileListener(socket)
		if err != nil {
			return err
		}
		s.listeners = append(s.listeners, listener)
		serve := func(conn net.Conn) { s.serveCalls(conn, false) }
		if i > 0 {
			serve = func(conn net.Conn) { s.relay(conn, Target{Socket: s.hook.Sockets[i-1]}) }
		}
		go accept(listener, serve)
	}
	return nil
}
