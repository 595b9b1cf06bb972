package charm

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/squall/squall/model/internal/podspec"
	"github.com/squall/squall/sim/document"
	"github.com/squall/squall/sim/secret"
)

var secretURI = regexp.MustCompile(`^secret:[a-z0-9-]+$`)

// Mask returns a value with stand-ins for its secrets. It leaves one that the charm puts where the cluster reads it.
func (o Option) Mask(name, value string) string { return o.maskBy(nil, name, value) }

func (o Option) maskBy(secrets *secret.Masker, name, value string) string {
	if o.Type == "secret" && secretURI.MatchString(value) {
		return value // It only names one.
	}
	if o.isText() {
		return secrets.Mask(o.use.Place(name), value)
	}
	// A count or a switch, such as token-lifetime or enable-secrets, must keep its type.
	if _, err := o.check(value); err == nil {
		return value
	}
	return secrets.Mask(secret.Named(name), value)
}

func (o Option) isText() bool { return o.Type == "" || o.Type == "string" || o.Type == "secret" }

// MaskOption is [Option.Mask] with the stand-ins of all else that the library has read. The charm may be nil.
func (l *Library) MaskOption(c *Charm, name, value string) string {
	var option Option
	if c != nil {
		option = c.Options[name]
	}
	a := l.advice
	// A bundle may have taken the value from a placeholder of another name.
	for _, placeholder := range sortedKeys(a.values) {
		switch given := a.values[placeholder]; {
		case given == "" || !strings.Contains(value, given):
		case option.use == podspec.Read || (!option.isText() && given == value):
			a.uses[placeholder] = podspec.Read
		case given == value && option.isText() && secret.Mask(placeholder, given) != given:
			option.use = option.use.And(podspec.Confidential)
		}
	}
	return option.maskBy(a.secrets, name, value)
}

// Secrets returns the masker of all that the library reads.
func (l *Library) Secrets() *secret.Masker { return l.advice.secrets }

// Settings returns what [Library.Set] was given, in a form that may be shown and that does the same.
func (l *Library) Settings() (settings []string) {
	a := l.advice
	for _, name := range sortedKeys(a.values) {
		settings = append(settings, name+"="+a.secrets.Mask(a.uses[name].Place(name), a.values[name]))
	}
	return settings
}

// mask puts stand-ins into a charm's defaults and values. uses says what its podspec does with each.
func (a *advice) mask(c *Charm, uses map[string]podspec.Use) {
	for name, option := range c.Options {
		if option.Default != nil && option.isText() {
			a.secrets.Learn(uses[name].Place(name), *option.Default)
		}
	}
	for _, name := range sortedKeys(c.Options) {
		option := c.Options[name]
		option.use = uses[name]
		if !option.isText() {
			a.uses[name] = podspec.Read
		} else if option.Default != nil {
			c.warnIfRead(name, *option.Default, option.use)
			option.Default = new(option.maskBy(a.secrets, name, *option.Default))
		}
		c.Options[name] = option
	}
	for _, name := range sortedKeys(c.Hints.Values) {
		c.warnIfRead(name, c.Hints.Values[name], uses[name])
		c.Hints.Values[name] = a.secrets.Mask(uses[name].Place(name), c.Hints.Values[name])
	}
	for name, use := range uses {
		a.uses[name] = a.uses[name].And(use)
	}
	if c.template != nil {
		c.Warnings = append(c.Warnings, c.template.Unmasked()...)
	}
}

func (c *Charm) warnIfRead(name, value string, use podspec.Use) {
	if use == podspec.Read && secret.Mask(name, value) != value {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s of %s is not masked: the podspec puts it where the cluster reads it", name, c.Name))
	}
}

// noteBundleUses notes which values a bundle puts elsewhere than into an option.
func (a *advice) noteBundleUses(f *document.File) {
	note := func(text string) {
		podspec.Fill(text, func(name string) (string, bool) {
			a.uses[name] = podspec.Read
			return "", false
		})
	}
	var visit func(n document.Node, parent, key string)
	visit = func(n document.Node, parent, key string) {
		switch {
		case n.IsMap():
			for inner, value := range n.All() {
				note(inner)
				visit(value, key, inner)
			}
		case n.IsList():
			for _, item := range n.Items() {
				visit(item, parent, key)
			}
		case parent != "options":
			note(n.Text())
		}
	}
	// A copy takes the problems, which are the reader's to report.
	for _, root := range f.Substitute(func(text string, _ bool) (string, bool) { return text, false }).Documents {
		visit(root, "", "")
	}
}
