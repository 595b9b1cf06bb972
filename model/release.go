package model

import "github.com/squall/squall/model/defects"

// Version returns what [Release.At] was given, or "".
func (r Release) Version() string { return r.version }

// CheckVersion is an error unless the text names a series or a release of Juju.
func CheckVersion(version string) error {
	_, err := defects.InVersion(version)
	return err
}

// CheckDefect is an error unless a defect has this name.
func CheckDefect(name string) error {
	_, err := defects.Find(name)
	return err
}
