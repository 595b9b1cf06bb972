package charm

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/squall/squall/fixtures"
	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

// advice is what is known of charms from outside their own files.
type advice struct {
	// given and bundled hold squall.yaml entries by charm name.
	given, bundled *document.File
	// values are for placeholders.
	values map[string]string
	// uses holds how templates use those values.
	uses    map[string]podspec.Use
	secrets *secret.Masker
	// charms and placeholders hold the names that have come up.
	charms, placeholders map[string]bool
	runsCode             bool
}

var bundledHints = sync.OnceValue(func() *document.File {
	file, _ := document.Parse("builtin:hints", fixtures.Hints()) // A test reads it.
	return file
})

func newAdvice() *advice {
	// Each reader has a copy, since a file keeps the problems that are found in it.
	bundled := bundledHints().Substitute(func(text string, _ bool) (string, bool) { return text, false })
	return &advice{
		given: &document.File{}, bundled: bundled, values: map[string]string{}, uses: map[string]podspec.Use{},
		secrets: &secret.Masker{}, charms: map[string]bool{}, placeholders: map[string]bool{},
	}
}

// UseHints reads a file of squall.yaml entries by charm name. They take the place of a charm's own.
func (l *Library) UseHints(path string) error {
	file, err := document.Read(path)
	if err != nil {
		return err
	}
	for _, entry := range file.Root().Entries() {
		if isHintKey(entry.Key) {
			entry.Errorf("%s must be under the name of a charm", entry.Key)
		} else {
			assumedSidecar(entry.Key, nil).readHints(entry.Node, true)
		}
	}
	l.advice.given = file
	return file.Err()
}

// Set gives a placeholder its value, from "KEY=VALUE".
func (l *Library) Set(setting string) error {
	name, value, ok := strings.Cut(setting, "=")
	if !ok || name == "" {
		return errors.New("--set takes KEY=VALUE")
	}
	if _, repeated := l.advice.values[name]; repeated {
		return fmt.Errorf("--set %s is given twice", name)
	}
	l.advice.values[name] = value
	// A bundle may put it into an option of any name.
	secret.MaskWith(name, value, func(found string) string {
		l.advice.secrets.Seek(found)
		return found
	})
	return nil
}

// Unused returns a warning for each hint and each value that nothing has taken.
func (l *Library) Unused() (warnings []string) {
	a := l.advice
	for _, entry := range a.given.Root().Entries() {
		if !a.charms[entry.Key] {
			warnings = append(warnings, entry.Place()+": the hints are not used: "+document.Unknown("charm", entry.Key, sortedKeys(a.charms)))
		}
	}
	for _, name := range sortedKeys(a.values) {
		if !a.placeholders[name] {
			warnings = append(warnings, "--set is not used: "+document.Unknown("placeholder", name, sortedKeys(a.placeholders)))
		}
	}
	if l.model != "" && !l.tookModel {
		warnings = append(warnings, "--model is not used: it chooses among the models of a status or of Terraform's output")
	}
	return warnings
}

// advise gives a charm its hints, if it has been given some or has none of its own. isAssumed says that it is not at hand.
func (a *advice) advise(c *Charm, hasOwn, isAssumed bool) error {
	a.charms[c.Name] = true
	if given := a.given.Root(); given.Has(c.Name) {
		c.Hints = Hints{}
		c.readHints(given.Get(c.Name), isAssumed)
		c.Assumed = append(c.Assumed, "as --hints says")
	} else if bundled := a.bundled.Root().Get(c.Name); !hasOwn && !bundled.Missing() && c.Sidecar && !a.runsCode {
		c.readHints(bundled, isAssumed)
		c.Assumed = append(c.Assumed, "makes its Service a "+c.Hints.PatchService.Type+" (bundled hint)")
		c.Warnings = append(c.Warnings, fmt.Sprintf(
			"assumed that %s makes its Service a %s on install, as it did in public reports: --hints can say otherwise", c.Name, c.Hints.PatchService.Type))
	}
	// Code reads its defaults from its own files, which are saved as they are.
	if c.Sidecar && !a.runsCode {
		a.mask(c, nil)
	}
	return a.given.Err()
}

// valueNames returns the placeholders that can have a value.
func (a *advice) valueNames(c *Charm) []string {
	names := map[string]string{"name": "", "units": ""}
	maps.Copy(names, a.values)
	maps.Copy(names, c.Hints.Values)
	return append(sortedKeys(names), sortedKeys(c.Options)...)
}

// fill gives a charm the values that its template takes. That of an option becomes its default.
func (a *advice) fill(c *Charm) error {
	for _, name := range c.template.Placeholders() {
		a.placeholders[name] = true
		value, given := a.values[name]
		if option, isOption := c.Options[name]; given && isOption {
			checked, err := option.check(value)
			if err != nil {
				return fmt.Errorf("--set %s: %w", name, option.refusal(name, value))
			}
			c.Options[name] = Option{Type: option.Type, Default: &checked}
		} else if given {
			c.Hints.setValue(name, value)
		}
	}
	a.mask(c, c.template.Mask(a.secrets))
	return nil
}

// fillBundle puts the values into the placeholders that a bundle has left in.
func (a *advice) fillBundle(f *document.File) *document.File {
	if len(a.values) == 0 {
		return f
	}
	filled := f.Substitute(func(text string, _ bool) (string, bool) {
		return podspec.Fill(text, func(name string) (string, bool) {
			a.placeholders[name] = true
			value, given := a.values[name]
			return value, given
		}), false
	})
	a.noteBundleUses(f)
	return filled
}
