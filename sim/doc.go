// Package sim is a deterministic world for Kubernetes controllers to run in.
//
// One thing runs at a time. An [Actor] is straight-line Go that yields at every API call, sleep and
// wait, so that another actor or a crash can come between any two of its writes. Time is virtual and
// jumps to the next timer. One seed decides every choice, and all that happens is published as a
// trace of [Event] values: the same seed gives the same trace.
//
// A World is not safe for use from several goroutines. Separate worlds share nothing.
package sim
