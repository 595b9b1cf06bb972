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
	m.starts[key] = &Result{end: start.end, Refusals: start.Refusals}
}

// freshStart plays a wish under the first of its seeds, or a later one. A shared wish has the same in every run.
func (r *Run) freshStart(ctx context.Context, c Case, wish Wish, nthSeed uint64) (*Result, error) {
	if !wish.Shared {
		return r.playTwin(ctx, Case{Subject: c.Subject, Seed: c.Seed + nthSeed, Steps: wish.Steps})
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
