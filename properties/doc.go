// Package properties tests an unmodified Go controller under faults.
//
// [Check] explores a controller from go test, and [Start] lets a test script one. Both take a [Subject].
package properties
