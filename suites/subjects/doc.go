// Package subjects checks controllers that others wrote, unmodified. It is a module of its own, so that
// Squall's users do not depend on them. The findings are in docs/subjects.md.
package subjects
