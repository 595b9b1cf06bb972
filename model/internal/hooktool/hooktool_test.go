package hooktool

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/squall/squall/model/charm"
	"github.com/squall/squall/model/defects"
	"github.com/squall/squall/model/internal/sandbox"
	"github.com/squall/squall/model/internal/state"
	"github.com/squall/squall/sim"
)

// session runs lines of "COMMAND => OUTPUT" in one hook of web/0, which leads, or of web/1. The output is what the
// command prints, on one line, and may end in "...". URI stands for what the last secret-add printed.
func session(t *testing.T, number int, lines ...string) {
	t.Helper()
	c, err := charm.Parse("", charm.Files{
		"metadata.yaml": []byte("name: web"),
		"config.yaml":   []byte("options: {word: {default: hi}, size: {type: int, default: 3}, flag: {type: boolean, default: true}, unset: {}}"),
	})
	if err != nil {
		t.Fatal(err)
	}
	w := sim.New(sim.Options{})
	defer w.Close()
	st, app, ran := state.New(w, defects.Switch()), &state.Application{Name: "web", Charm: c, Scale: 2, Address: "10.0.0.9"}, 0
	w.Go(sim.Identity{Name: "agent"}, func(a *sim.Actor) error {
		st.CommitNow(a.Identity(), app, func() { st.Deploy(app) })
		app.Unit(number).Address = "10.1.0.2"
		var gaps []string
		context := New(Options{
			Actor: a, State: st, Unit: app.Unit(number), Charm: c, Hook: &state.Hook{Kind: state.StorageAttached, StorageID: "data/4"},
			Stores: []Store{{"data", "data/4", "/srv"}}, Resource: func(name string) (string, bool) { return "/" + name, name == "image" },
			Gap: func(format string, args ...any) { gaps = append(gaps, fmt.Sprintf(format, args...)) },
		})
		uri := ""
		for _, line := range lines {
			command, want, _ := strings.Cut(strings.ReplaceAll(line, "URI", uri), "=>")
			out := context.Run(sandbox.Command{Args: strings.Fields(command), Stdin: []byte(`{"a": "\ud83d\ude00", "b": "2"}`)})
			got := strings.Join(strings.Fields(out.Stdout+out.Stderr+strings.Join(gaps, " ")), " ")
			stem, open := strings.CutSuffix(strings.TrimSpace(want), "...")
			if (got != stem && (!open || !strings.HasPrefix(got, stem))) || (out.Code != 0) != strings.HasPrefix(got, "ERROR") {
				t.Errorf("%s\n got %s (exit code %d)\nwant%s", command, got, out.Code, want)
			}
			if strings.HasPrefix(got, "secret://") {
				uri = got
			}
			ran, gaps = ran+1, nil
		}
		return nil
	})
	if w.RunFor(time.Second); ran != len(lines) {
		t.Fatalf("%d of %d lines ran: %v", ran, len(lines), w.Err())
	}
}

func TestFormats(t *testing.T) {
	session(t, 0,
		`config-get --format=json => {"flag":true,"size":3,"word":"hi"}`,
		`config-get --all --format json => {"flag":true,"size":3,"unset":null,"word":"hi"}`,
		`config-get => flag: true size: 3 word: hi`,
		`config-get word => hi`, `config-get flag => True`, `config-get size => 3`, `config-get unset =>`,
		`config-get unset --format=json => null`,
		`config-get --format=xml => ERROR invalid value "xml" for option --format...`,
		`config-get a b => ERROR unrecognized args: ["b"]`,
		`config-get --nope => ERROR unknown flag: --nope the hook tool config-get is given a flag that is not modelled...`,
	)
}

func TestAHookReadsItsOwnHeldWrites(t *testing.T) {
	session(t, 1,
		`state-get --format=json => {}`, `state-set --file - c=3 =>`, `state-get a => 😀`, `state-delete a =>`,
		`state-get --format=json => {"b":"2","c":"3"}`, `state-get a =>`, `state-get --strict a => ERROR "a" not found`,
		`state-set a => ERROR expected "key=value", got "a"`,
		`open-port 80 =>`, `open-port 53/udp =>`, `open-port 80/tcp =>`, `opened-ports --format=json => ["53/udp","80/tcp"]`,
		`close-port 80 =>`, `opened-ports --endpoints => 53/udp (*)`,
		`open-port 1-9 => ERROR port ranges are not supported...`, `open-port 70000 => ERROR port range bounds...`, `open-port icmp => ERROR protocol...`,
	)
}

func TestOnlyTheLeaderSpeaksForTheApplication(t *testing.T) {
	session(t, 0,
		`is-leader => True`, `status-set --application=True blocked -- -x =>`, `leader-set a=b =>`, `leader-get a => b`,
		`status-get --application --include-data --format=json => {"application-status":{"status":"blocked","message":"-x","status-data":{}},"units":{"web/0"...`,
	)
	session(t, 1,
		`is-leader --format=json => false`, `status-set --application active => ERROR this unit is not the leader`,
		`status-get --application => ERROR finding application status: this unit is not the leader`,
		`leader-set a=b => ERROR cannot write leadership settings...`, `secret-add word=x => ERROR this unit is not the leader`,
		`status-get => unknown`, `status-set waiting =>`, `status-get => waiting`, `status-set error => ERROR invalid status "error"...`,
	)
}

func TestSecrets(t *testing.T) {
	session(t, 1,
		`secret-add --owner unit => ERROR missing secret value or filename`,
		`secret-add --owner unit a=b => ERROR key "a" not valid`,
		`secret-add --owner unit --rotate often word=x => ERROR rotate policy "often" not valid`,
		`secret-add --owner unit --label mine --expire 2001-02-03T04:05:06 word#base64=aGk= => secret://...`,
		`secret-get --label mine --format=json => {"word":"hi"}`,
		`secret-add --owner unit --label mine word=x => ERROR secret with label "mine" already exists`,
		`secret-set URI word=bye =>`, `secret-get URI word => bye`,
		`secret-get URI --peek --refresh => ERROR specify one of...`,
		`secret-grant URI => ERROR no relation id specified`,
		`secret-remove URI =>`, `secret-get --label mine => ERROR secret "mine" not found`, `secret-ids --format=json => []`,
	)
}

func TestSurroundings(t *testing.T) {
	session(t, 0,
		`network-get db --bind-address => 10.1.0.2`, `network-get db --ingress-address => 10.0.0.9`, `unit-get private-address => 10.0.0.9`,
		`network-get db -r db:7 => ERROR invalid value "db:7" for option -r: relation not found`,
		`relation-ids db --format=json => []`, `relation-get -r 7 - db/0 => ERROR invalid value "7" for option -r: relation not found`,
		`storage-list data => data/4`, `storage-list logs --format=json => []`, `storage-get location => /srv`,
		`storage-get --help => Usage: storage-get [options] [<key>] Options: -s (= data/4)...`,
		`storage-get -s data/5 => ERROR invalid value "data/5"...`, `storage-add data=1 => ERROR adding storage...`,
		`resource-get image => /image`, `resource-get other => ERROR could not download resource...`,
		`goal-state --format=json => {"units":{"web/0":{"status":"waiting","since":"2000-01-01 00:00:00Z"},"web/1"...`,
		`credential-get => ERROR cannot access cloud credentials...`, `action-get => ERROR not running an action`, `juju-reboot => ERROR juju-reboot is not...`,
	)
}
