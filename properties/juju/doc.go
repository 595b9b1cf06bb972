// Package juju checks the Juju model: it holds Juju's own invariants, the generator of applications
// and commands, and the entry points that explore bundles and play scenario files.
//
// Nothing here can tell which defects are on. A [model.Release] is only handed on to the model.
package juju
