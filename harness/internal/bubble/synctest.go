//go:build !faketime

package bubble

import "time"

// WholeProcess reports whether the process has a virtual clock of its own, so
// that bubbles are not needed.
const WholeProcess = false

// AnotherTime is a wait after which no part of the date or the time is as it was.
const AnotherTime = 9_000*24*time.Hour + 7*time.Hour + 13*time.Minute + 17*time.Second + 123_456_789
