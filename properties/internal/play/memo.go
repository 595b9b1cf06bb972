package play

import (
	"context"
	"fmt"
	"maps"
	"sync"
)

// mostMemos keeps a campaign's memory flat.
const mostMemos = 200

// Memo keeps fresh starts that are costly to play, and that many runs of one search ask for. The zero value works.
type Memo struct {
	mutex  sync.Mutex
	starts map[string]*Result
}

func (m *Memo) get(key string) *Result {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.starts[key]
}

func (m *Memo) put(key string, start *Result) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.starts == nil || len(m.starts) >= mostMemos {
		m.starts = map[string]*Result{}
	}
	m.starts[key] = &Result{end: start.end, noEnd: start.noEnd, Refusals: start.Refusals, ShortCuts: start.ShortCuts}
}

// Rememberer is an [Instance] whose subject keeps runs for comparison. Their steps' words must be all that decides them.
type Rememberer interface{ Memo() *Memo }

// recallTwin is [Run.playTwin] for steps that are played in the way that role names.
func (r *Run) recallTwin(ctx context.Context, c Case, role string) (*Result, error) {
	keeper, can := r.Instance.(Rememberer)
	if !can || !r.options.Remember {
		return r.playTwin(ctx, c)
	}
	key := fmt.Sprint(role, c.Seed, r.options.Waiting == InFull, r.options.Backend.IsReal())
	for _, step := range withoutGaps(c.Steps) {
		key += "\n" + step.String()
	}
	if twin := keeper.Memo().get(key); twin != nil {
		r.cuts.taken += twin.ShortCuts
		return twin, nil
	}
	twin, err := r.playTwin(ctx, c)
	if err == nil && !twin.Abandoned {
		keeper.Memo().put(key, twin)
	}
	return twin, err
}

// freshStart plays a wish under the first of its seeds, or a later one. A shared wish has the same in every run.
func (r *Run) freshStart(ctx context.Context, c Case, wish Wish, nthSeed uint64) (*Result, error) {
	if !wish.Shared {
		return r.recallTwin(ctx, Case{Subject: c.Subject, Seed: c.Seed + nthSeed, Steps: wish.Steps}, "wish")
	}
	key := fmt.Sprint(nthSeed, r.options.Backend.IsReal(), wish.Steps)
	if start := wish.Memo.get(key); start != nil {
		return start, nil
	}
	start, err := r.playTwin(ctx, Case{Subject: c.Subject, Seed: nthSeed, Steps: wish.Steps})
	if err == nil {
		wish.Memo.put(key, start)
	}
	return start, err
}

// endsAsFresh reports whether the whole run has ended exactly as a shared fresh start does. No fault has then left a
// mark, whatever a twin would do.
func (r *Run) endsAsFresh(ctx context.Context, c Case) (bool, error) {
	for _, wish := range r.wishes {
		if !wish.Shared {
			continue
		}
		start, err := r.freshStart(ctx, c, wish, 0)
		if err != nil {
			return false, err
		}
		for name, own := range r.result.end {
			// Two applications that are related no more have an end with nothing in it.
			if !maps.Equal(own.Fields, start.end[name].Fields) {
				return false, nil
			}
		}
		return true, nil
	}
	return false, nil
}
