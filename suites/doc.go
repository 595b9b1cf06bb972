// Package suites runs Squall from go test: [Check] explores your own bundle, and [Story.Play] plays
// written steps, whose outcome the Gomega matchers of package match can look at.
//
// Its own tests tell the stories of the five public reports. The command is in cmd/squall.
package suites
