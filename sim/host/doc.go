// Package host lets code that speaks the Kubernetes HTTP API, and knows nothing of Squall, work in a world.
//
// A hosted program runs on goroutines of its own. Each request that it makes is parked until the world
// takes it in as an actor, so the seed decides when it is answered, and faults can strike it. In a
// synctest bubble the program's timers run on the world's virtual time. Most users want properties.Check.
package host
