package campaign

import (
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxShards is the limit on the shards of one campaign.
	MaxShards = 100_000
	// maxJobs keeps a slip of the finger from filling the machine with processes.
	maxJobs = 1024
)

// Plan is what the SQUALL_* variables say of a controller's campaign, beyond its [Settings].
type Plan struct {
	// For is 0 if there is no limit. Endless says that nothing else ends the search.
	For     time.Duration
	Endless bool
	// Workers is 0 if the runs are played in the test's own process.
	Workers       int
	Shard, Shards int
	KeepGoing     bool
	// Only is nil, or the number of the one run to play in place of a search.
	Only *int
}

// Cores is how many the process may use. It is read at the start, since a controller's run may use fewer for a while.
var Cores = runtime.GOMAXPROCS(0)

// PlanFromEnvironment reads the variables.
func PlanFromEnvironment() (Plan, error) {
	p := Plan{Shards: 1}
	var errs []error
	for _, variable := range []struct {
		name string
		read func(text string) error
	}{
		{"SQUALL_FOR", p.readFor}, {"SQUALL_JOBS", p.readJobs}, {"SQUALL_SHARD", p.readShard},
		{"SQUALL_KEEP_GOING", p.readKeepGoing}, {"SQUALL_ONLY_RUN", p.readOnly},
	} {
		text := os.Getenv(variable.name)
		if text == "" {
			continue
		}
		if err := variable.read(text); err != nil {
			errs = append(errs, fmt.Errorf("%s %w, not %q", variable.name, err, text))
		}
	}
	if p.Only != nil && os.Getenv("SQUALL_REPLAY") != "" {
		errs = append(errs, errors.New("set SQUALL_ONLY_RUN or SQUALL_REPLAY, not both"))
	}
	return p, errors.Join(errs...)
}

// PlanVariables returns those that are set of the variables that steer only a controller's search.
func PlanVariables() []string {
	all := []string{"SQUALL_FOR", "SQUALL_JOBS", "SQUALL_SHARD", "SQUALL_KEEP_GOING"}
	return slices.DeleteFunc(all, func(name string) bool { return os.Getenv(name) == "" })
}

func (p *Plan) readFor(text string) error {
	length, err := time.ParseDuration(text)
	if err != nil || length <= 0 {
		return errors.New("takes a duration of more than 0, such as 10m")
	}
	p.For, p.Endless = length, os.Getenv("SQUALL_RUNS") == ""
	return nil
}

func (p *Plan) readJobs(text string) error {
	if text == "all" || text == "0" {
		p.Workers = Cores
		return nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxJobs {
		return fmt.Errorf("takes all, or a number up to %d", maxJobs)
	}
	p.Workers = n
	return nil
}

func (p *Plan) readShard(text string) (err error) {
	p.Shard, p.Shards, err = ParseShard(text)
	return err
}

func (p *Plan) readKeepGoing(text string) error {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("takes 1 or 0")
	}
	p.KeepGoing = on
	return nil
}

func (p *Plan) readOnly(text string) error {
	run, err := strconv.Atoi(text)
	if err != nil || run < 0 || run >= math.MaxInt32 {
		return errors.New("takes the number of a run, from 0")
	}
	p.Only = &run
	return nil
}

// ParseShard reads I/N. Its error is to follow the name of the flag or the variable.
func ParseShard(text string) (shard, shards int, err error) {
	index, count, _ := strings.Cut(text, "/")
	shard, indexErr := strconv.Atoi(index)
	shards, countErr := strconv.Atoi(count)
	if indexErr != nil || countErr != nil || shard < 0 || shard >= shards || shards > MaxShards {
		return 0, 1, fmt.Errorf("takes I/N, with I from 0 to N-1 and N at most %d", MaxShards)
	}
	return shard, shards, nil
}
