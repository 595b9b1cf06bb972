// Package oracle compares Squall's readers of charms and bundles with Juju's own library, github.com/juju/charm.
// The differences that are intended are a table in docs/fidelity.md, which its test reads.
//
// The library is under the LGPLv3, and some of its files have AGPLv3 headers. So this is a module of its own with
// only tests in it: neither Squall's packages nor its command depend on the library.
package oracle
