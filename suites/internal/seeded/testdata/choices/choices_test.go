package host

import (
	cryptorand "crypto/rand"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

var seedRuntime func(seed uint64)

func order[K comparable](key func(int) K) (values []int) {
	m := map[K]int{}
	for i := range 40 {
		m[key(i)] = i
	}
	for _, value := range m {
		values = append(values, value)
	}
	return values
}

func selects() (cases []int) {
	ready := make(chan int)
	close(ready)
	for range 30 {
		select {
		case <-ready:
			cases = append(cases, 0)
		case <-ready:
			cases = append(cases, 1)
		}
	}
	return cases
}

func timers() (fired []int) {
	var all sync.WaitGroup
	for i := range 20 {
		all.Go(func() {
			time.Sleep(time.Second)
			fired = append(fired, i)
		})
	}
	all.Wait()
	return fired
}

func TestChoices(t *testing.T) {
	t.Log(runtime.Version())
	earlier := map[string]bool{}
	for seed := range uint64(2) {
		synctest.Test(t, func(t *testing.T) {
			seedRuntime(seed)
			choices := []string{
				fmt.Sprint(order(func(i int) int32 { return int32(i) })),
				fmt.Sprint(order(func(i int) int64 { return int64(i) })),
				fmt.Sprint(order(func(i int) string { return fmt.Sprint(i) })),
				fmt.Sprint(order(func(i int) [3]int { return [3]int{i} })),
				fmt.Sprint(selects()), fmt.Sprint(timers()), fmt.Sprint(rand.Uint64()), cryptorand.Text(),
			}
			for _, choice := range choices {
				if earlier[choice] {
					t.Errorf("two seeds chose %s", choice)
				}
			}
			for _, choice := range choices {
				earlier[choice] = true
			}
			t.Log("seed", seed, choices)
		})
	}
}
