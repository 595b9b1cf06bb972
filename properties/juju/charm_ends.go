package juju

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/squall/squall/model"
	"github.com/squall/squall/model/status"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/properties/internal/play"
	"github.com/squall/squall/sim/secret"
)

const meddled = "the user has changed the application's objects with kubectl"

// addCharmEnd adds what a charm's own code keeps to its application's end.
func (i *instance) addCharmEnd(app *application, end *judge.End) {
	l := i.ledger
	// What a charm writes depends on who leads, and on the ids that the whole model's commands have used up.
	end.Accepted = nil
	for _, c := range l.commands {
		end.Accepted = append(end.Accepted, c.String())
	}
	leaders := l.leaders()
	end.Accepted, end.Asked = append(end.Accepted, leaders), end.Asked+leaders
	switch {
	case l.reaches(app, func(app *application) bool { return app.tasked }):
		end.Excuse = "an action or a command may have changed what the charm keeps"
	case l.reaches(app, func(app *application) bool { return app.Scale == 0 && !app.Removed }):
		end.Excuse = "an application has no unit left to tidy up after it"
	case app.meddled:
		end.Excuse = meddled
	}
	end.Halted = l.reaches(app, func(app *application) bool {
		return slices.ContainsFunc(l.status.Units(app.Name), func(u status.Unit) bool { return u.Workload.Current == status.Error })
	})
	// A unit that cannot do as asked may rightly go on with what it had.
	var stuck []string
	for _, u := range l.status.Units(app.Name) {
		end.Involves = append(end.Involves, "unit "+u.Name(), "hook of "+u.Name())
		end.Fields["the status of "+u.Name()] = string(u.Workload.Current)
		if u.Workload.Current == status.Blocked || u.Workload.Current == status.Waiting {
			stuck = append(stuck, u.Name())
			if u.Leader {
				stuck = append(stuck, app.Name)
			}
		}
	}
	if slices.Contains(stuck, app.Name) {
		for key := range app.written {
			end.Timed = append(end.Timed, key.String()+" ")
		}
	}
	end.Texts, end.Historic = map[string]judge.Text{}, map[string]bool{}
	for _, h := range i.Holdings(app.Name) {
		content, text := "the content of "+h.Name, secret.Mask(h.Key, h.Value)
		end.Fields[h.Name], end.Fields[content] = "there", gist(text)
		end.Texts[h.Name] = judge.Text{Of: h.Name, Keeper: h.Keeper}
		end.Texts[content] = judge.Text{Of: h.Name, Keeper: h.Keeper, Content: text, IsContent: true}
		end.Historic[h.Name], end.Historic[content] = h.Kept, h.Kept
		if slices.Contains(stuck, h.Keeper) {
			end.Timed = append(end.Timed, h.Name, content)
		}
	}
}

func (l *ledger) leaders() (names string) {
	for _, app := range l.all() {
		for _, u := range l.status.Units(app.Name) {
			if u.Leader {
				names += " " + u.Name()
			}
		}
	}
	return names
}

// drawnText matches what looks drawn at random or read from a clock: keys, stand-ins, UUIDs, times, and long runs
// of digits or of mixed digits and letters.
var drawnText = regexp.MustCompile(`(?s)-----BEGIN .*?-----END [^-]*-----|redacted[-0-9a-fx]*|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|` +
	`20\d\d-\d\d-\d\d[T ][\d:.]+|\d{9,}(\.\d+)?|[A-Za-z0-9+/]{64,}=*|\b[A-Za-z0-9]{16,}\b`)

// gist returns the words of a text in order of the alphabet, less those that look drawn. The order in which a charm
// met its units and relations shows in what it writes, and is no harm.
func gist(text string) string {
	text = drawnText.ReplaceAllStringFunc(text, func(found string) string {
		if strings.HasPrefix(found, "redacted") || strings.ContainsAny(found, "0123456789") {
			return "drawn"
		}
		return found
	})
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-/", r)
	})
	slices.Sort(words)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(words, " "))))
}

// resemble returns the step that has another world settle chance as this one has.
func (i *instance) resemble(withIDs bool) play.Step {
	likeness, resemble := i.Resembler(withIDs)
	return play.Step{Words: []string{"resemble", likeness}, Passive: true, Do: func(r *play.Run) error {
		resemble(instanceOf(r).Model)
		return nil
	}}
}

// Chance implements play.Drawer.
func (i *instance) Chance() (opening []play.Step, draws bool) {
	if !i.ledger.runsCode {
		return nil, false
	}
	return []play.Step{i.resemble(false)}, true
}

// charmWish asks for the whole model at once, since what a charm's code keeps depends on its relations.
func (i *instance) charmWish() play.Wish {
	l := i.ledger
	wish := play.Wish{Steps: append(l.upgradeAsWished(), i.resemble(true)), Shared: true, Memo: cmp.Or(i.memo, &play.Memo{})}
	for _, app := range l.all() {
		if !app.Removed {
			wish.Steps = append(wish.Steps, app.deployAsWished()...)
		}
		if !app.Removed && app.charm.RunsCode() {
			wish.Ends = append(wish.Ends, app.Name)
		}
	}
	for _, r := range l.status.Relations() {
		wish.Steps = append(wish.Steps, commandStep(model.Command{Verb: model.Integrate, Target: r.Ends[0].String(), Other: r.Ends[1].String()}))
	}
	for at, c := range l.commands {
		// A grant goes with the application that it was for.
		reader := l.applications[c.Other]
		if c.Verb == model.ModelConfig || c.Verb.IsSecret() && (reader == nil || (!reader.Removed && reader.deployedAt < at)) {
			wish.Steps = append(wish.Steps, commandStep(c))
		}
	}
	return wish
}
