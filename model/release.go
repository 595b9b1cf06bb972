package model

import "github.com/squall/squall/model/defects"

// Version returns what [Release.At] was given, or "".
func (r Release) Version() string { return r.version }

// ParseVersion returns a series or a release of Juju in the form that [Release.At] takes.
func ParseVersion(text string) (string, error) { return defects.PlainVersion(text) }

// CheckDefect is an error unless a defect has this name.
func CheckDefect(name string) error {
	_, err := defects.Find(name)
	return err
}
