package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"time"
)

// settings are the flags. Those that decide the result are in the JSON report.
type settings struct {
	Sample        int            `json:"sample"`
	SampleSeed    uint64         `json:"sample_seed"`
	Match         *regexp.Regexp `json:"match"`
	Seed          uint64         `json:"seed"`
	Runs          int            `json:"runs"`
	Options       string         `json:"options"`
	Root          string         `json:"root"`
	Harmless      string         `json:"-"`
	Jobs          int            `json:"-"`
	RunTimeout    time.Duration  `json:"-"`
	SearchTimeout time.Duration  `json:"-"`
	MinCaught     float64        `json:"-"`
	List          bool           `json:"-"`
	JSON          string         `json:"-"`
}

func parseFlags(args []string, stderr io.Writer) (settings, error) {
	s := settings{Match: new(regexp.Regexp)}
	flags := flag.NewFlagSet("mutants", flag.ContinueOnError)
	flags.IntVar(&s.Sample, "sample", 150, "how many mutants to search for; 0 means all")
	flags.Uint64Var(&s.SampleSeed, "sample-seed", 3, "the seed that draws the sample")
	flags.TextVar(s.Match, "match", regexp.MustCompile(""), "draw only from the mutants whose name matches a `regexp`")
	flags.Uint64Var(&s.Seed, "seed", 1, "the seed of each search")
	flags.IntVar(&s.Runs, "runs", 600, "the runs of each search")
	flags.StringVar(&s.Options, "options", "{}", "other fields of juju.Options, as `JSON`")
	flags.StringVar(&s.Root, "root", ".", "the `folder` of the checkout to measure")
	flags.StringVar(&s.Harmless, "harmless", "suites/internal/mutants/harmless.yaml", "the `file` of harmless mutants")
	flags.IntVar(&s.Jobs, "jobs", runtime.GOMAXPROCS(0), "how many searches to make at a time")
	flags.DurationVar(&s.RunTimeout, "run-timeout", time.Minute, "the real time after which one run has hung")
	flags.DurationVar(&s.SearchTimeout, "search-timeout", 10*time.Minute, "the real time that one search may take")
	flags.Float64Var(&s.MinCaught, "min-caught", 90, "the `percentage` of the harmful mutants that must be caught")
	flags.BoolVar(&s.List, "list", false, "list the sample, and search for nothing")
	flags.StringVar(&s.JSON, "json", "", "write a report to this `file`")
	flags.SetOutput(io.Discard) // The caller prints the error.
	err := flags.Parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		flags.SetOutput(stderr)
		flags.Usage()
	case err != nil:
	case flags.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case s.Sample < 0:
		err = errors.New("-sample must not be negative")
	case s.Runs < 1 || s.Jobs < 1 || s.RunTimeout <= 0 || s.SearchTimeout <= 0:
		err = errors.New("-runs, -jobs and the timeouts must be positive")
	case !(s.MinCaught >= 0 && s.MinCaught <= 100):
		err = errors.New("-min-caught must be from 0 to 100")
	}
	return s, err
}
