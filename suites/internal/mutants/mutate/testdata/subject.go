package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

func condition() {
	if yes() {
		say("then")
	} else {
		say("else")
	}
}

func loop() {
	for again := true; again; again = false {
		say("once")
	}
}

func cases() {
	switch {
	case no():
		say("first")
	default:
		say("other")
	}
}

func header() {
	if say("init"); yes() {
		defer say("deferred")
	}
}

func failure() { say(fmt.Sprint(fail())) }

func boundaries() {
	a, b := 2, 2
	say(fmt.Sprint(a < b, a <= b, a > b, a >= b))
}

func literals() {
	var n int32 = 5
	say(fmt.Sprint(n+1, []string{"a", "b"}[0]))
}

func calls() {
	say("a")
	say("b")
	say("c")
}

func declarations() {
	n := 5
	n++
	seen := n
	n *= 2
	say(fmt.Sprint(seen, n))
}

type point struct{ x, y int }

func independent(p, q *point) (copied point) {
	p.x = 2
	p.y = 3
	copied = *q
	var unrelated []string
	say("")
	_ = unrelated
	return copied
}

func shadowed(n int) int {
	{
		say(fmt.Sprint(n))
		n := n + 2
		return n
	}
}

// What follows is there to be compiled, and to behave as before.

type flag bool

type box[T cmp.Ordered] struct{ value T }

func (b *box[T]) below(other T) flag { return b.value < other }

var initialised = func() [1]int {
	const size = 1
	return [size]int{0: 1}
}()

func terminating(n int) int {
	say("switch")
	switch n {
	case 1:
		say("one")
		fallthrough
	default:
		return n
	}
}

func recovering() (err error) {
	defer func() {
		err = fmt.Errorf("%v", recover())
	}()
	say("before")
	panic("panicked")
}

func awkward() {
	say("start")
outer:
	for i := range slices.Values([]int{3, 4, 5}) {
		for range 2 {
			if (&box[int]{i}).below(4) {
				continue outer
			}
			say(fmt.Sprint(i, 1<<i, initialised))
			if p := (point{i, 0}); p == (point{x: 4}) {
				break outer
			}
		}
	}
	ready := make(chan error, 1)
	ready <- error(errors.New("sent"))
	select {
	case err := <-ready:
		say(err.Error())
		say(fmt.Sprint(terminating(1), recovering(), shadowed(2), independent(&point{}, &point{})))
	default:
	}
}
