package model

import (
	"cmp"

	"github.com/squall/squall/model/internal/hooktool"
)

// AgentVersion returns a whole release for what [Release.At] was given, which may be a series or nothing.
//
// Deprecated: it is exported only for Squall's own use.
func AgentVersion(named string) string {
	series := cmp.Or(named, defaultSeries)
	switch {
	case releasePattern.MatchString(named):
		return named
	case series == seriesPattern.FindString(hooktool.Version):
		return hooktool.Version
	}
	return series + ".0"
}
